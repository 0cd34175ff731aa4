// Throws as many exceptions as its argument says from Parse, a third as many from Open, and 7 more.
using System;
using System.Runtime.CompilerServices;

static class Throws
{
    static string nothing = null;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Parse() { throw new FormatException(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Open() { throw new TimeoutException(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Measure() { return nothing.Length; }

    static void Main(string[] arguments)
    {
        for (int i = 0; i < int.Parse(arguments[0]); i++) {
            try { Parse(); } catch (FormatException) {}
            try { if (i % 3 == 0) Open(); } catch (TimeoutException) {}
            try { if (i < 7) Measure(); } catch (NullReferenceException) {}
        }
    }
}
