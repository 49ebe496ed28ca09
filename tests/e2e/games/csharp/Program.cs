// Runs the game server, or one scenario that prints what it sees, on a single thread as Unity would.
using System;
using System.Collections.Concurrent;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Lodge;

sealed class MainThread : SynchronizationContext
{
    readonly BlockingCollection<Action> work = new BlockingCollection<Action>();

    public override void Post(SendOrPostCallback callback, object state) => work.Add(() => callback(state));

    public void Run(Func<Task> start)
    {
        SetSynchronizationContext(this);
        Task task = start();
        task.ContinueWith(_ => work.Add(() => { }));
        while (!task.IsCompleted)
            work.Take()();
        task.GetAwaiter().GetResult();
    }
}

static class Program
{
    static Thread mainThread;

    public static void Say(string line) =>
        Console.WriteLine(Thread.CurrentThread == mainThread ? line : "OFF THE MAIN THREAD: " + line);

    /// <summary>"ok", or the code that the call was refused with.</summary>
    public static async Task<string> Outcome(Func<Task> call)
    {
        try
        {
            await call();
            return "ok";
        }
        catch (LodgeException e)
        {
            return e.Code;
        }
        catch (OperationCanceledException)
        {
            return "cancelled";
        }
    }

    static Task Start(string name, string url, string secret)
    {
        switch (name)
        {
            case "server": return Server.Run();
            case "friends": return Scenarios.Friends(url);
            case "backend": return Scenarios.Backend(url, secret);
            case "match": return Scenarios.Match(url, secret);
            case "worlds": return Scenarios.Worlds(url, secret);
            case "join": return Scenarios.Join(url);
            case "nearby": return Scenarios.Nearby(url);
            case "edge": return Scenarios.Edge(url);
            case "outside": return Scenarios.Outside();
            case "crowd": return Scenarios.Crowd();
            case "json": return Scenarios.EchoJson();
            case "webhook": return Scenarios.VerifyWebhooks();
            default: throw new ArgumentException(name);
        }
    }

    static void Main(string[] arguments)
    {
        Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false);
        mainThread = Thread.CurrentThread;
        new MainThread().Run(() => Start(arguments[0],
            Environment.GetEnvironmentVariable("URL"), Environment.GetEnvironmentVariable("SECRET")));
    }
}
