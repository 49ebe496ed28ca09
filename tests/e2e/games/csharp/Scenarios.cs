// Clients and backends. sdk_csharp.test.js judges what they print.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Lodge;
using static Program;

static class Scenarios
{
    const string App = "game";

    static async Task<string> Show(Seat seat)
    {
        using (var socket = new UdpClient(seat.Address.Host, seat.Address.Port))
        {
            byte[] packet = Encoding.UTF8.GetBytes($"ticket {seat.Room.Id} {seat.Ticket}");
            socket.Send(packet, packet.Length);
            return Encoding.UTF8.GetString((await socket.ReceiveAsync()).Buffer);
        }
    }

    static async Task<LodgeClient> Guest(string url, string nickname)
    {
        var client = new LodgeClient(url, App);
        await client.LoginAsGuestAsync(nickname);
        return client;
    }

    public static async Task Worlds(string url, string token)
    {
        var backend = new LodgeBackend(url, App, token);
        LodgeClient ann = await Guest(url, "Ann");
        Room world = await ann.PickAlwaysOnAsync("world", "local");
        Say($"{world.Name} of {world.AlwaysOn}");
        Say((await backend.ListAlwaysOnAsync("world")).Rooms.Single().Name);

        var options = new RoomOptions { Release = "1.4", Latencies = new Json { { "local", 40 } }, MaxLatency = 50 };
        Room room = await backend.CreateRoomAsync(options: options);
        Say($"release {room.Release} by {room.PlacedBy}");
        options.MaxLatency = 30;
        Say(await Outcome(() => backend.CreateRoomAsync(options: options)));
    }

    public static async Task Friends(string url)
    {
        LodgeClient ann = await Guest(url, "Ånn🎮"), bo = await Guest(url, "Bo"), cy = await Guest(url, "Cy");
        var labels = new Dictionary<string, string> { ["モード"] = "a&b c" };
        var options = new JoinOptions { IsPublic = true, MaxPlayers = 2, Labels = labels };
        Seat seat = await ann.JoinAsync("金曜/日?", create: true, options: options);
        Say(await Show(seat));
        Say(await Show(seat));

        RoomPage lobby = await bo.ListRoomsAsync(new RoomFilter { IsJoinable = true, Labels = labels });
        Say($"lobby {lobby.Rooms.Single().Name} {lobby.Rooms[0].Seats}/{lobby.Rooms[0].MaxPlayers}");
        Seat last = await bo.JoinByCodeAsync(seat.Room.Code.ToLowerInvariant());
        // A ticket keeps its seat, whatever its holder says.
        await bo.LeaveAsync((await bo.GetRoomByCodeAsync(seat.Room.Code)).Name);
        Say(await Outcome(() => cy.JoinByCodeAsync(seat.Room.Code)));
        Say(await Show(last));

        Login again = await new LodgeClient(url, App).RenewAsync(ann.Login.Token);
        Say($"same player {again.Player == ann.Login.Player}");
        Say(await Outcome(() => cy.LoginAsync("steam", "00")));
        Say($"regions {string.Join(",", await ann.ListRegionsAsync())}");
    }

    public static async Task Backend(string url, string token)
    {
        var backend = new LodgeBackend(url, App, token);
        Room room = await backend.CreateRoomAsync(options: new RoomOptions { Config = new Json { { "seed", long.MaxValue } } });
        Say($"{room.State} {room.Config["seed"].AsLong}");
        var options = new JoinOptions { Player = "ann", Data = new Json { { "team", "red" } } };
        Say(await Show(await backend.JoinAsync(room.Name, options: options)));
        await backend.EndRoomAsync(room.Name);
        Say((await backend.GetRoomAsync(room.Name)).EndReason);

        string[] party = { "bo", "cy", "di" };
        Seat[] seats = await Task.WhenAll(party.Select(player =>
            backend.QuickmatchAsync("duel", party, new JoinOptions { Player = player })));
        Say($"{seats.Select(seat => seat.Room.Id).Distinct().Count()} room of {seats[0].Room.Group}");
        Say((await backend.GetKeysAsync())["keys"].Items[0]["crv"].AsString);
    }

    public static async Task Match(string url, string token)
    {
        var backend = new LodgeBackend(url, App, token);
        string[] roster = { "ann", "bo" };
        var waiting = new TaskCompletionSource<Waiting>();
        var ann = new JoinOptions { Player = "ann", OnWaiting = progress => waiting.TrySetResult(progress) };
        Task<Seat> first = backend.JoinMatchAsync("m/1", roster, ann);
        Say($"waiting for {(await waiting.Task).Players.Single()}");
        Say(await Show(await backend.JoinMatchAsync("m/1", roster, new JoinOptions { Player = "bo" })));
        Say(await Show(await first));

        var cancel = new CancellationTokenSource();
        ann.OnWaiting = _ => cancel.Cancel();
        Say(await Outcome(() => backend.JoinMatchAsync("m2", roster, ann, cancel.Token)));
        Say(await Outcome(() => backend.LeaveMatchAsync("m2", "ann")));
    }

    /// <summary>Says how long it is asked to pause, in place of pausing.</summary>
    sealed class HastyTransport : ITransport
    {
        public Task<TransportReply> SendAsync(TransportRequest request, CancellationToken cancel) =>
            new HttpTransport().SendAsync(request, cancel);

        public Task DelayAsync(TimeSpan delay, CancellationToken cancel)
        {
            Say($"pause {delay.TotalMilliseconds}");
            return Task.CompletedTask;
        }
    }

    /// <summary>A line on stdin cancels the join, and the program lasts until stdin ends.</summary>
    public static async Task Join(string url)
    {
        var cancel = new CancellationTokenSource();
        new Thread(() => { while (Console.ReadLine() != null) cancel.Cancel(); }).Start();
        var client = new LodgeClient(url, App, new HastyTransport());
        client.LoggedIn += login => Say($"token {login.Token}");
        await client.LoginAsGuestAsync();
        Say(await Outcome(async () => Say((await client.JoinAsync("r", cancel: cancel.Token)).Ticket)));
    }

    public static async Task Nearby(string url)
    {
        LodgeClient client = await Guest(url, "Ann");
        await Task.WhenAll(client.QuickmatchAsync(), client.JoinMatchAsync("key", new[] { "ann" }));
        await client.JoinAsync("friday", create: true);
        await client.JoinAsync("friday");
        await client.QuickmatchAsync(options: new JoinOptions { Region = "eu" });
        await client.QuickmatchAsync(options: new JoinOptions { Latencies = new Json { { "eu", 5 } } });
        client.MeasuresLatencies = false;
        await client.QuickmatchAsync();
    }

    public static async Task Edge(string url)
    {
        LodgeClient client = await Guest(url, "Ann");
        Json latencies = await client.MeasureLatenciesAsync();
        Say(string.Join(",", latencies.Select(pair => pair.Key).OrderBy(region => region)));
        var options = new JoinOptions { Latencies = new Json { { "far", 1 }, { "local", 900 } } };
        Seat seat = await client.JoinAsync("friday", options: options);
        Say($"{seat.IsAdmitted}\n{seat.Address.Host}\n{seat.Address.Port}");
    }

    public static async Task Outside()
    {
        var lodge = new LodgeServer();
        await lodge.RunAsync();
        Say($"{lodge.IsUnderLodge} {await Outcome(() => lodge.ReadyAsync())}");
        Say(await Outcome(() => lodge.CheckTicketAsync("ticket")));
    }

    /// <summary>The keeper is silent, so calls wait until one is refused.</summary>
    public static async Task Crowd()
    {
        var lodge = new LodgeServer();
        for (int waiting = 0; waiting < 100000; waiting++)
        {
            Task call = lodge.ReadyAsync();
            if (call.IsCompleted)
            {
                Say($"{await Outcome(() => call)} after {waiting}");
                return;
            }
        }
    }

    public static Task EchoJson()
    {
        for (string line; (line = Console.ReadLine()) != null;)
        {
            try
            {
                Say(Json.Parse(line).ToString());
            }
            catch (FormatException)
            {
                Say("refused");
            }
        }
        return Task.CompletedTask;
    }

    public static async Task VerifyWebhooks()
    {
        var webhook = new Webhook(Environment.GetEnvironmentVariable("SECRET"));
        for (string line; (line = Console.ReadLine()) != null;)
        {
            Json request = Json.Parse(line);
            byte[] body = Encoding.UTF8.GetBytes(request["body"].AsString);
            Say(await Outcome(() => Task.FromResult(webhook.Verify(body, name => request["headers"][name].AsString))));
        }
    }
}
