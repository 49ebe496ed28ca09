lodge_test(manifest_keys SOURCES keys_test.c parsing.c LINKS lodge_manifest)
lodge_test(manifest_command SOURCES command_test.c parsing.c LINKS lodge_manifest)
lodge_test(manifest_file SOURCES file_test.c parsing.c LINKS lodge_manifest)
lodge_test(manifest_pattern SOURCES pattern_test.c LINKS lodge_manifest)
