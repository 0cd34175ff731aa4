// Prints how long a huge method took to compile, and a tiny one that had to wait for a constructor.
using System;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class Slow
{
    public static readonly double Value = Common.Burn(0.3);
}

static class Compiles
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Tiny() => Slow.Value;

    static double Compile(string name, int additions)
    {
        var method = new DynamicMethod(name, typeof(int), new[] { typeof(int) });
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        for (int i = 0; i < additions; i++) {
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(i % 2 == 0 ? OpCodes.Mul : OpCodes.Add);
        }
        code.Emit(OpCodes.Ret);
        double start = Common.ThreadSeconds();
        ((Func<int, int>)method.CreateDelegate(typeof(Func<int, int>)))(1);
        return Common.ThreadSeconds() - start;
    }

    static void Main()
    {
        Compile("WarmUp", 1);
        Common.Print("Huge(int) [dynamic-method]", Compile("Huge", 60000));
        Tiny();
    }
}
