/*
 * A small JIT compiler that tells libprof about its code. It compiles reverse Polish formulas to
 * x86-64, and leaves values and dead functions to the Boehm collector.
 *
 *     cc -O2 jit.c -o jit $(pkg-config --cflags --libs libprof bdw-gc)
 *     prof record -- ./jit
 *     prof report
 */
#define GC_THREADS
#include <err.h>
#include <gc.h>
#include <prof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __x86_64__
#error "this example emits x86-64 code"
#endif

#define CODE_CAPACITY 4096
#define TOKENS_MAX    100
#define THREADS       3

struct function {
    uint64_t (*run)(uint64_t x);
};

struct compiler {
    uint8_t *code;
    uint32_t size;
    int32_t words; /* on the stack, counting the return address */
    struct prof_frame_rule rules[3 * TOKENS_MAX];
    size_t rule_count;
};

/* The runtime's one service, which compiled code calls: a trip through the heap. */
static uint64_t box(uint64_t value)
{
    volatile uint64_t *cell = GC_MALLOC_ATOMIC(sizeof *cell);
    *cell = value;
    return *cell;
}

static void emit(struct compiler *compiler, const void *bytes, size_t size)
{
    memcpy(compiler->code + compiler->size, bytes, size);
    compiler->size += size;
}

#define EMIT(compiler, bytes) emit(compiler, bytes, sizeof(bytes) - 1)

/* There is no frame pointer, so each push and pop changes how the caller is found. */
static void stack_moved(struct compiler *compiler, int32_t words)
{
    compiler->words += words;
    compiler->rules[compiler->rule_count++] = (struct prof_frame_rule){
        .offset = compiler->size, .base = PROF_FRAME_SP, .frame_size = 8 * compiler->words};
}

static void push_rax(struct compiler *compiler)
{
    EMIT(compiler, "\x50");
    stack_moved(compiler, +1);
}

static void pop_rcx(struct compiler *compiler)
{
    EMIT(compiler, "\x59");
    stack_moved(compiler, -1);
}

static void emit_box(struct compiler *compiler)
{
    int misaligned = compiler->words % 2;
    if (misaligned)
        push_rax(compiler);
    EMIT(compiler, "\x48\x89\xc7\x48\xb8"); /* mov rdi, rax; mov rax, box */
    emit(compiler, &(uintptr_t){(uintptr_t)box}, 8);
    EMIT(compiler, "\xff\xd0"); /* call rax */
    if (misaligned)
        pop_rcx(compiler);
}

/* The top value is in rax, and x lies just under the return address. */
static void emit_token(struct compiler *compiler, char token)
{
    if (token == 'x') {
        push_rax(compiler);
        EMIT(compiler, "\x48\x8b\x84\x24"); /* mov rax, [rsp + ...] */
        emit(compiler, &(int32_t){8 * (compiler->words - 2)}, 4);
    } else if (token >= '0' && token <= '9') {
        push_rax(compiler);
        EMIT(compiler, "\xb8"); /* mov eax, ... */
        emit(compiler, &(int32_t){token - '0'}, 4);
    } else if (token == '+') {
        pop_rcx(compiler);
        EMIT(compiler, "\x48\x01\xc8"); /* add rax, rcx */
    } else if (token == '*') {
        pop_rcx(compiler);
        EMIT(compiler, "\x48\x0f\xaf\xc1"); /* imul rax, rcx */
    } else if (token == '#') {
        emit_box(compiler);
    }
}

/* Remove the name first: once the page is free, another thread may compile into it. */
static void free_code(void *function, void *code)
{
    (void)function;
    prof_code_remove(code, CODE_CAPACITY);
    munmap(code, CODE_CAPACITY);
}

static struct function *compile(const char *name, const char *formula)
{
    struct compiler compiler = {
        .code = mmap(NULL, CODE_CAPACITY, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    if (compiler.code == MAP_FAILED || strlen(formula) >= TOKENS_MAX)
        errx(EXIT_FAILURE, "no room to compile %s", name);
    stack_moved(&compiler, +1);
    EMIT(&compiler, "\x48\x89\xf8"); /* mov rax, rdi: the first push saves x */
    for (const char *token = formula; *token; token++)
        emit_token(&compiler, *token);
    pop_rcx(&compiler);
    EMIT(&compiler, "\xc3"); /* ret */
    mprotect(compiler.code, CODE_CAPACITY, PROT_READ | PROT_EXEC);

    prof_code_add(&(struct prof_code){
        .size = sizeof(struct prof_code),
        .start = compiler.code,
        .length = compiler.size,
        .name = name,
        .module = "formulas",
        .rules = compiler.rules,
        .rule_count = compiler.rule_count,
    });

    struct function *function = GC_MALLOC_ATOMIC(sizeof *function);
    function->run = (uint64_t(*)(uint64_t))compiler.code;
    GC_REGISTER_FINALIZER(function, free_code, compiler.code, NULL, NULL);
    return function;
}

static uint64_t sum(const struct function *function, uint64_t count)
{
    uint64_t total = 0;
    for (uint64_t x = 0; x < count; x++)
        total += function->run(x);
    GC_reachable_here(function);
    return total;
}

static void *work(void *result)
{
    uint64_t *total = result;
    for (int round = 0; round < 50; round++) {
        *total += sum(compile("polynomial", "x 3* 1+ x* 4+ x* 1+ x* 5+ x* 9+ x* 2+"), 300000);
        *total += sum(compile("boxed_square", "x# x# *"), 30000);
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    pthread_t threads[THREADS];
    uint64_t totals[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, &totals[i]))
            errx(EXIT_FAILURE, "cannot start a thread");
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("total %llu\n", (unsigned long long)totals[i]);
    }
    printf("collections %lu\n", (unsigned long)GC_get_gc_no());
    return EXIT_SUCCESS;
}
