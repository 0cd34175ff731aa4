/* The functions of unwind_assembly.c. */
#define COUNT_DOWN "1: subs x0, x0, #1\n b.ne 1b\n"

/* None of these has CFI. Their frames hold the return addresses that `litter` has left. */
FUNCTION(pushes,
         "stp x30, x29, [sp, #-16]!\n sub sp, sp, #208\n mov x29, #-1\n mov x30, #-1\n" COUNT_DOWN
         "add sp, sp, #208\n ldp x30, x29, [sp], #16\n ret\n");
FUNCTION(leaves_fp_alone, "str x19, [sp, #-16]!\n" COUNT_DOWN "ldr x19, [sp], #16\n ret\n");
FUNCTION(realigns_by_register,
         "str x19, [sp, #-16]!\n mov x19, sp\n sub x1, sp, #304\n and sp, x1, #-64\n" COUNT_DOWN
         "mov sp, x19\n ldr x19, [sp], #16\n ret\n");
FUNCTION(realigns_by_slot,
         "str x29, [sp, #-16]!\n mov x2, sp\n sub x1, sp, #16\n and sp, x1, #-32\n"
         "str x2, [sp]\n mov x29, sp\n sub sp, sp, #256\n" COUNT_DOWN
         "ldr x2, [x29]\n mov sp, x2\n ldr x29, [sp], #16\n ret\n");
FUNCTION(only_jumps_by_register, "sub sp, sp, #144\n adr x1, 1f\n adr x2, 2f\n"
                                 "1: subs x0, x0, #1\n csel x1, x2, x1, eq\n br x1\n"
                                 "2: add sp, sp, #144\n ret\n");
FUNCTION(spins_then_jumps,
         "stp x19, x30, [sp, #-16]!\n adr x16, leaves_fp_alone\n mov x30, #0\n" COUNT_DOWN
         "mov x0, #1\n ldp x19, x30, [sp], #16\n br x16\n");
FUNCTION(calls_more, "stp x19, x30, [sp, #-16]!\n mov x19, sp\n and sp, x19, #-64\n"
                     "bl realigns_by_register\n mov sp, x19\n ldp x19, x30, [sp], #16\n ret\n");

/* This has CFI, which says nothing of its frame. */
FUNCTION(has_wrong_cfi, ".cfi_startproc\n str x30, [sp, #-16]!\n mov x30, #7\n" COUNT_DOWN
                        "ldr x30, [sp], #16\n ret\n .cfi_endproc\n");

/* These have unusual CFI that is right, and scramble the way back so that nothing else finds it. */
FUNCTION(keeps_scratch_registers, ".cfi_startproc\n" COUNT_DOWN "ret\n .cfi_endproc\n");
FUNCTION(has_cfa_in_scratch,
         ".cfi_startproc\n mov x9, sp\n .cfi_def_cfa_register x9\n mov x10, x30\n"
         ".cfi_register x30, x10\n and sp, x9, #-64\n bl keeps_scratch_registers\n"
         "mvn x9, x9\n mvn x9, x9\n mov sp, x9\n ret x10\n .cfi_endproc\n");
FUNCTION(has_return_address_in_scratch,
         ".cfi_startproc\n .cfi_return_column x11\n .cfi_register x11, x30\n mov x11, x30\n"
         ".cfi_same_value x11\n bl keeps_scratch_registers\n br x11\n .cfi_endproc\n");
/* The CFA is abs(x10) / 2, by way of DW_OP_rot and DW_OP_shra. */
FUNCTION(
    has_cfa_by_arithmetic,
    ".cfi_startproc\n mov x10, sp\n neg x10, x10, lsl #1\n mov x11, x30\n .cfi_register x30, x11\n"
    ".cfi_escape 0x0f, 12, 0x7a, 0, 0x19, 0x32, 0x30, 0x17, 0x1b, 0x16, 0x31, 0x26, 0x22, 0x96\n"
    "sub sp, sp, #48\n bl keeps_scratch_registers\n"
    "neg x10, x10\n lsr x10, x10, #1\n mov sp, x10\n ret x11\n .cfi_endproc\n");
