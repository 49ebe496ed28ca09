lodge_test(server_log SOURCES server_log_test.c LINKS lodge_folder)
lodge_test(start_file SOURCES start_file_test.c LINKS lodge_folder)
