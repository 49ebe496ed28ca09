foreach(name containers files json json_quick memory text tool units)
    lodge_test(base_${name} SOURCES ${name}_test.c LINKS lodge_base)
endforeach()
