lodge_library(client SOURCES client.c LINKS lodge_net lodge_model PkgConfig::libcurl)
