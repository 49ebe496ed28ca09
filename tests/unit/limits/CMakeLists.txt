lodge_test(limits_builds SOURCES builds_test.c LINKS lodge_files_fixture)
lodge_test(limits_core SOURCES core_test.c LINKS lodge_matcher)
lodge_test(limits_images SOURCES images_test.c LINKS lodge_files_fixture lodge_keeper lodge_oci
    lodge_matcher)
lodge_test(limits_manifest SOURCES manifest_test.c LINKS lodge_manifest)
lodge_test(limits_peers SOURCES peers_test.c LINKS lodge_matcher lodge_keeper lodge_dns)
lodge_test(limits_sdk SOURCES sdk_test.c ../sdk/mock.c LINKS lodge_sdk lodge_base)
target_link_options(limits_sdk_test PRIVATE LINKER:--wrap=send,--wrap=recv)

# An object library, so that its clock is linked in whether or not the test names it.
add_library(limits_stage OBJECT stage.c)
target_include_directories(limits_stage PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(limits_stage PUBLIC lodge_net PkgConfig::cmocka)
target_link_options(limits_stage INTERFACE LINKER:--wrap=descriptor_limit)

lodge_test(limits_cluster SOURCES cluster_test.c LINKS limits_stage lodge_cluster)
target_link_options(limits_cluster_test PRIVATE
    LINKER:--wrap=making_is_possible,--wrap=making_run,--wrap=provider_find)
lodge_test(limits_dns SOURCES dns_test.c LINKS limits_stage lodge_dns)
lodge_test(limits_edge_tcp SOURCES edge_tcp_test.c LINKS limits_stage lodge_edge)
lodge_test(limits_http SOURCES http_test.c LINKS limits_stage)
lodge_test(limits_keeper SOURCES keeper_test.c LINKS limits_stage lodge_keeper)
lodge_test(limits_matcher SOURCES matcher_test.c LINKS limits_stage lodge_matcher)
target_link_options(limits_matcher_test PRIVATE
    LINKER:--wrap=api_new,--wrap=blobs_read,--wrap=sqlite3_step)
lodge_test(limits_saves SOURCES saves_test.c LINKS limits_stage lodge_cluster)
lodge_test(limits_pings SOURCES pings_test.c LINKS limits_stage)
lodge_test(limits_edge_udp SOURCES edge_udp_test.c LINKS limits_stage lodge_edge lodge_manifest)
