/*
 * Gathers what nearly every sample touches on few pages, since a signal often finds the TLB cold.
 * `make bench BENCH=footprint` counts them.
 */
SECTIONS {
    .text : ALIGN(4096) {
        *(.text.handle_signal .text.signal_source .text.signal_thread_index)
        *(.text.thread_pointer_of .text.thread_pointer_is_known .text.take_sample*)
        *(.text.adopt_resolve .text.note_interruption .text.context_is_at_* .text.context_pc)
        *(.text.jit_read_* .text.cpu_clock_signal .text.read_clocks* .text.system_call)
        *(.text.cpu_account_timer* .text.cpu_account_perf .text.cpu_account_pass_user_tick)
        *(.text.sample_least_spacing .text.sample_walk_signal .text.refresh_name*)
        *(.text.unwind_signal .text.registers_from_context .text.walk_own_stack*)
        *(.text.valgrind_mute .text.walk_stack .text.visit_module* .text.locate .text.locate_module)
        *(.text.find_own_module .text.module_find .text.find_permanent* .text.rule_cache_get_near)
        *(.text.step_by_rule .text.waiting_note_sample .text.sample_store .text.run_is_paused)
        *(.text.outbox_add .text.outbox_offer .text.batch_prepare .text.delta_new_frames)
        *(.text.ring_reserve .text.make_room* .text.batch_write .text.delta_put_sample)
        *(.text.ring_publish .text.run_charge .text.flush_if_due .text.follow_rate)
        *(.text.sharing_requests .text.rate_take_requests .text.rate_update)
        *(.text.adopt_if_due .text.levels_tick)
        *(.text .text.*)
    }
} INSERT BEFORE .fini;

SECTIONS {
    .data.sample : {
        *(.data*.true_clock_gettime .bss.machine .bss.libprof_state .bss.renamings)
        *(.bss.loader_find_object .bss.own_interpreter .bss.every_sample .bss.some_are_behind .bss.due_at)
        *(.bss.process_levels .bss.pause_requested .bss.thread_slot_limit .bss.sharing)
        *(.bss.jit_index .bss.run .bss.process_description .bss.permanent)
        *(.bss.settings)
    }
} INSERT AFTER .data;
