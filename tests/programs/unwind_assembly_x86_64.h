/* The functions of unwind_assembly.c. */
#define COUNT_DOWN "1: dec %rdi\n jnz 1b\n"

/* None of these has CFI. Their frames hold the return addresses that `litter` has left. */
FUNCTION(pushes, "push %rbx\n push %rbp\n sub $200, %rsp\n mov $-1, %rbp\n" COUNT_DOWN
                 "add $200, %rsp\n pop %rbp\n pop %rbx\n ret\n");
FUNCTION(leaves_fp_alone, "push %rbx\n" COUNT_DOWN "pop %rbx\n ret\n");
FUNCTION(realigns_by_register,
         "push %rbx\n mov %rsp, %rbx\n sub $300, %rsp\n and $-64, %rsp\n" COUNT_DOWN
         "mov %rbx, %rsp\n pop %rbx\n ret\n");
FUNCTION(realigns_by_slot, "push %rbp\n mov %rsp, %rax\n sub $8, %rsp\n and $-32, %rsp\n"
                           "mov %rax, (%rsp)\n mov %rsp, %rbp\n sub $256, %rsp\n" COUNT_DOWN
                           "mov %rbp, %rsp\n pop %rsp\n pop %rbp\n ret\n");
FUNCTION(only_jumps_by_register, "sub $136, %rsp\n lea 1f(%rip), %rax\n lea 2f(%rip), %rdx\n"
                                 "1: dec %rdi\n cmovz %rdx, %rax\n jmp *%rax\n"
                                 "2: add $136, %rsp\n ret\n");
FUNCTION(spins_then_jumps, "push %rbx\n lea leaves_fp_alone(%rip), %rax\n" COUNT_DOWN
                           "inc %rdi\n pop %rbx\n jmp *%rax\n");
FUNCTION(calls_more, "push %rbx\n mov %rsp, %rbx\n and $-64, %rsp\n call realigns_by_register\n"
                     "mov %rbx, %rsp\n pop %rbx\n ret\n");

/* This has CFI, which says nothing of its pushes. */
FUNCTION(has_wrong_cfi,
         ".cfi_startproc\n push $7\n push $9\n" COUNT_DOWN "add $16, %rsp\n ret\n .cfi_endproc\n");

/* These have unusual CFI that is right, and scramble the way back so that nothing else finds it. */
FUNCTION(keeps_scratch_registers, ".cfi_startproc\n" COUNT_DOWN "ret\n .cfi_endproc\n");
FUNCTION(has_cfa_in_scratch, ".cfi_startproc\n mov %rsp, %rax\n .cfi_def_cfa_register rax\n"
                             "and $-64, %rsp\n call keeps_scratch_registers\n"
                             "not %rax\n not %rax\n mov %rax, %rsp\n ret\n .cfi_endproc\n");
FUNCTION(has_return_address_in_scratch,
         ".cfi_startproc\n .cfi_return_column r11\n .cfi_offset r11, -8\n pop %r11\n"
         ".cfi_def_cfa_offset 0\n .cfi_same_value r11\n call keeps_scratch_registers\n"
         "jmp *%r11\n .cfi_endproc\n");
/* The CFA is abs(r10) / 2 + 8, by way of DW_OP_rot and DW_OP_shra. */
FUNCTION(
    has_cfa_by_arithmetic,
    ".cfi_startproc\n imul $2, %rsp, %r10\n neg %r10\n"
    ".cfi_escape 0x0f, 12, 0x7a, 0, 0x19, 0x32, 0x40, 0x17, 0x1b, 0x16, 0x31, 0x26, 0x22, 0x96\n"
    "sub $40, %rsp\n call keeps_scratch_registers\n"
    "neg %r10\n shr %r10\n mov %r10, %rsp\n ret\n .cfi_endproc\n");
