// Divides its time 60/30/10 beside eight sleeping threads, and prints what each part took.
using System.Runtime.CompilerServices;
using System.Threading;

static class Shares
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Sixty() => Common.Burn(0.12);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Thirty() => Common.Burn(0.06);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Ten() => Common.Burn(0.02);

    static void Sleep() => Thread.Sleep(Timeout.Infinite);

    static void Main()
    {
        for (int i = 0; i < 8; i++)
            new Thread(Sleep) { IsBackground = true }.Start();
        double sixty = 0, thirty = 0, ten = 0;
        for (int round = 0; round < 5; round++) {
            sixty += Sixty();
            thirty += Thirty();
            ten += Ten();
        }
        Common.Print("Shares.Sixty()", sixty);
        Common.Print("Shares.Thirty()", thirty);
        Common.Print("Shares.Ten()", ten);
    }
}
