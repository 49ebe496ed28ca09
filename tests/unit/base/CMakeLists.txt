foreach(name containers files json memory text units)
    lodge_test(base_${name} SOURCES ${name}_test.c LINKS lodge_base)
endforeach()
