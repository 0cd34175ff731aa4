#include "unwind/emulator.h"

static struct formula unknown(struct emulator *emulator)
{
    return (struct formula){.base = emulator->next_unknown++};
}

static struct formula sum(struct formula formula, int32_t offset)
{
    formula.offsets[formula.loads] += (uint32_t)offset;
    return formula;
}

/* The index of the store to `address`; their count if there was none. */
static unsigned store_to(const struct emulator *emulator, const struct formula *address)
{
    unsigned index = 0;
    while (index < emulator->store_count &&
           memcmp(&emulator->stores[index].address, address, sizeof *address) != 0)
        index++;
    return index;
}

static struct formula load(struct emulator *emulator, struct formula address)
{
    unsigned index = store_to(emulator, &address);
    if (index < emulator->store_count)
        return emulator->stores[index].value;
    if (address.loads == FORMULA_LOADS_MAX)
        return unknown(emulator);
    address.loads++;
    return address;
}

/* Only stores to the stack matter, and the first ones most: they save the caller's registers. */
static void store(struct emulator *emulator, struct formula address, struct formula value)
{
    unsigned index = store_to(emulator, &address);
    bool is_on_stack = address.base == emulator->registers[REGISTER_SP].base ||
                       address.base == emulator->registers[REGISTER_FP].base;
    if (index == emulator->store_count && (!is_on_stack || index == EMULATED_STORES_MAX))
        return;
    emulator->store_count += index == emulator->store_count;
    emulator->stores[index].address = address;
    emulator->stores[index].value = value;
}

static void apply(struct emulator *emulator, struct effect effect)
{
    struct formula *subject = &emulator->registers[effect.subject];
    struct formula address = sum(emulator->registers[effect.base], effect.offset);
    if (effect.kind == EFFECT_STORE)
        store(emulator, address, *subject);
    else
        *subject = effect.kind == EFFECT_SET    ? address
                   : effect.kind == EFFECT_LOAD ? load(emulator, address)
                                                : unknown(emulator);
}

static void note_call(struct emulator *emulator, uintptr_t return_address)
{
    const struct formula *sp = &emulator->registers[REGISTER_SP], *before = &emulator->sp_at_call;
    if (emulator->shallowest_call &&
        (!formula_is_sum(sp, before->base) || sp->offsets[0] < before->offsets[0]))
        return;
    emulator->shallowest_call = return_address;
    emulator->sp_at_call = *sp;
}

/* Calls are assumed to change no register, since code relies only on those that callees save. */
bool emulate(struct emulator *emulator, uintptr_t start, struct goal goal, uint32_t budget)
{
    if (!code_path_find(&emulator->path, start, goal, budget))
        return false;
    for (int number = 0; number < REGISTER_COUNT; number++)
        emulator->registers[number] = (struct formula){.base = number};
    emulator->next_unknown = REGISTER_COUNT;
    emulator->store_count = 0;
    emulator->shallowest_call = 0;
    /* The budget still counts, since a JIT may have changed the code meanwhile. */
    for (uintptr_t address = start; budget--;) {
        if (address == goal.address)
            return true;
        struct instruction instruction;
        code_path_decode(&emulator->path, address, &instruction);
        for (unsigned index = 0; index < instruction.effect_count; index++)
            apply(emulator, instruction.effects[index]);
        emulator->last = address;
        if (code_path_is_at_goal(&emulator->path, address, &instruction))
            return true;
        if (instruction.flow == FLOW_CALL)
            note_call(emulator, address + instruction.size);
        address = code_path_next(&emulator->path, address, &instruction);
    }
    return false;
}

int32_t emulator_saved_at(const struct emulator *emulator, unsigned number)
{
    for (unsigned index = 0; index < emulator->store_count; index++) {
        const struct formula *address = &emulator->stores[index].address;
        const struct formula *value = &emulator->stores[index].value;
        if (formula_is_sum(address, REGISTER_SP) && formula_is_sum(value, number) &&
            !value->offsets[0])
            return address->offsets[0];
    }
    return 0;
}
