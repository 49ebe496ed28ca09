#include "unit/test.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "keeper/command/program.h"

#define PROGRAM(file_name, bytes) \
    (&(struct program){.name = (file_name), .length = sizeof(bytes) - 1, .head = {bytes}})

static void assert_refused(const struct program *program, const char *reason)
{
    struct error err;
    assert_false(program_check_for_shell(program, &err));
    assert_contains(err.message, reason);
}

static void assert_explained(const struct program *program, int number, const char *reason)
{
    struct error err;
    assert_false(program_explain(program, number, &err));
    assert_contains(err.message, reason);
}

static struct program own_program(void)
{
    struct program program = {.name = "./game", .length = PROGRAM_HEAD_BYTES};
    auto_close int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    assert_int_equal(fd_read_full(fd, program.head, program.length), program.length);
    return program;
}

static void file_that_the_kernel_refuses_is_named_for_what_it_is(void **state)
{
    assert_refused(PROGRAM("./game", "MZ\x90\0\x03"), "built for Windows");
    assert_refused(PROGRAM("./start.BAT", "@echo off\r\n"), "built for Windows");
    assert_refused(PROGRAM("./game", "\xcf\xfa\xed\xfe\x0c\0"), "built for macOS");
    assert_refused(PROGRAM("./game.jar", "PK\x03\x04\0"), "`java -jar ./game.jar`");
    assert_refused(PROGRAM("./game.js", "listen()\n"), "`node ./game.js`");
    assert_refused(PROGRAM("./run", "\xef\xbb\xbf#!/bin/sh\n"), "byte order mark");
    assert_refused(PROGRAM("./run", "exec ./game\r\n"), "CRLF");
    assert_refused(PROGRAM("./run", ""), "an empty file");
    assert_refused(PROGRAM("./map", "\x01\0\x02\n"), "not a program");
}

static void script_without_a_first_line_goes_to_the_shell(void **state)
{
    struct error err;
    assert_true(program_check_for_shell(PROGRAM("./run", "\nexec ./game\n"), &err));
    assert_true(program_check_for_shell(PROGRAM("./run", "MZ=1 exec ./game"), &err));
}

static void missing_interpreter_of_a_script_is_named(void **state)
{
    assert_explained(PROGRAM("./run", "#! /opt/lua -W\n"), ENOENT, "interpreter `/opt/lua`,");
    assert_explained(PROGRAM("./run", "#!/usr/bin/env bun\n"), ENOENT, "interpreter `bun`,");
    assert_null(program_env_interpreter(PROGRAM("./run", "#!/usr/bin/env -S bun run\n")));
}

static void elf_file_names_its_loader_or_its_cpu(void **state)
{
    struct program program = own_program();
    assert_explained(&program, ENOENT, "ELF interpreter /lib");
    assert_explained(&program, ENOEXEC, "damaged");

    memcpy(program.head + offsetof(Elf64_Ehdr, e_machine), &(uint16_t){EM_S390}, sizeof(uint16_t));
    assert_explained(&program, ENOEXEC, "another CPU architecture (IBM Z)");
}

static void elf_file_that_is_cut_short_or_lies_is_still_explained(void **state)
{
    struct program program = own_program();
    for (; program.length > SELFMAG; program.length--)
        assert_explained(&program, ENOENT, "`./game` ");

    program = own_program();
    size_t kept = offsetof(Elf64_Ehdr, e_version);
    memset(program.head + kept, 0xff, PROGRAM_HEAD_BYTES - kept);
    assert_explained(&program, ENOENT, "interpreter that it was linked with");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(file_that_the_kernel_refuses_is_named_for_what_it_is),
        cmocka_unit_test(script_without_a_first_line_goes_to_the_shell),
        cmocka_unit_test(missing_interpreter_of_a_script_is_named),
        cmocka_unit_test(elf_file_names_its_loader_or_its_cpu),
        cmocka_unit_test(elf_file_that_is_cut_short_or_lies_is_still_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
