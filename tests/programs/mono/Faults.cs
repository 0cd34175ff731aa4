// Spends its time turning one kind of fault into exceptions.
using System;
using System.Runtime.CompilerServices;

class Faults
{
    int field;
    static Faults nothing;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Faults Nothing() { return nothing; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Dereference(Faults faults) { return faults.field; }

    // Here the faulting instruction directly follows a call.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int DereferenceResult() { return Nothing().field; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Divide(int divisor) { return (Nothing() == null ? 7 : 8) / divisor; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Attempt(int kind)
    {
        try {
            new Faults().field = kind == 0 ? Dereference(null) : kind == 1 ? DereferenceResult() : Divide(kind - 2);
        } catch (SystemException) {
        }
    }

    static void Main()
    {
        for (int count = 0; Common.ThreadSeconds() < 0.7; count++)
            Attempt(count % 3);
    }
}
