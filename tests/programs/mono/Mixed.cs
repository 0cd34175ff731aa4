// Managed code calls libc's qsort, which calls managed code.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Mixed
{
    delegate int Comparison(int* a, int* b);

    [DllImport("libc")]
    static extern void qsort(int* items, long count, long size, Comparison compare);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Compare(int* a, int* b) => *a - *b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sort(int[] items, Comparison compare)
    {
        fixed (int* first = items)
            qsort(first, items.Length, sizeof(int), compare);
    }

    static void Main()
    {
        var items = new int[50000];
        for (int i = 0; i < items.Length; i++)
            items[i] = i * 7919 % items.Length;
        while (Common.ThreadSeconds() < 0.6)
            Sort(items, Compare);
    }
}
