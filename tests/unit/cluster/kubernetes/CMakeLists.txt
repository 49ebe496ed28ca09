foreach(name host_ports nodes pod watch)
    lodge_test(kubernetes_${name} SOURCES ${name}_test.c LINKS lodge_cluster)
endforeach()
