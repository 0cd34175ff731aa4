// Prints how many collections its garbage causes, and how much of it one more then clears.
using System;
using System.Threading;

static class Weak
{
    static readonly WeakReference[] references = new WeakReference[20000];

    static void Fill()
    {
        for (int i = 0; i < references.Length; i++)
            references[i] = new WeakReference(new byte[4000]);
    }

    static void Main()
    {
        var thread = new Thread(Fill);
        thread.Start();
        thread.Join();
        Common.Print("collections", GC.CollectionCount(0));
        GC.Collect();
        Common.Print("cleared", Array.FindAll(references, each => !each.IsAlive).Length);
    }
}
