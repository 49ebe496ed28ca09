using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Lodge
{
    /// <summary>How far each region is from this player.</summary>
    sealed class LatencyMeter
    {
        /// <summary>As many as a join's latencies may name.</summary>
        const int MaxRegions = 256;

        static readonly TimeSpan ListTimeout = TimeSpan.FromSeconds(2);
        static readonly TimeSpan Keep = TimeSpan.FromMinutes(5);
        static readonly TimeSpan KeepFailure = TimeSpan.FromSeconds(30);

        readonly Caller caller;
        Task<Json> result;
        DateTimeOffset staleAt;

        public LatencyMeter(Caller caller) { this.caller = caller; }

        /// <summary>Calls that come together share one measurement, which cancelling leaves running.</summary>
        public async Task<Json> ReadAsync(CancellationToken cancel)
        {
            if (result == null || DateTimeOffset.UtcNow >= staleAt)
            {
                staleAt = DateTimeOffset.UtcNow + KeepFailure;
                result = MeasureAsync();
            }
            var cancelled = new TaskCompletionSource<Json>();
            using (cancel.Register(() => cancelled.TrySetCanceled(cancel)))
                return await await Task.WhenAny(result, cancelled.Task);
        }

        async Task<Json> MeasureAsync()
        {
            var latencies = new Json();
            Json[] regions = Ping.IsPossible ? await ListRegionsAsync() : new Json[0];
            if (regions.Length > 1)
            {
                double?[] roundTrips = await Task.WhenAll(regions.Select(PingAsync));
                for (int i = 0; i < regions.Length; i++)
                {
                    if (roundTrips[i].HasValue)
                        latencies.Add(regions[i]["name"].AsString, (long)Math.Ceiling(roundTrips[i].Value));
                }
            }
            if (regions.Length == 1 || latencies.Any())
                staleAt = DateTimeOffset.UtcNow + Keep;
            return latencies;
        }

        /// <summary>One try, since a join is waiting. Empty if it fails.</summary>
        async Task<Json[]> ListRegionsAsync()
        {
            TransportRequest request = caller.Request("GET", $"/v1/regions?limit={MaxRegions}");
            request.Timeout = ListTimeout;
            try
            {
                TransportReply reply = await caller.Transport.SendAsync(request, CancellationToken.None);
                return Json.Parse(reply.Body ?? "")["items"].Items
                    .Where(region => region["name"].AsString != null)
                    .ToArray();
            }
            catch (Exception e) when (e is LodgeException || e is FormatException)
            {
                return new Json[0];
            }
        }

        static Task<double?> PingAsync(Json region)
        {
            string host = region["ping"]["udp"]["host"].AsString;
            long? port = region["ping"]["udp"]["port"].AsLong;
            if (host == null || port == null || region["state"].AsString == "silent")
                return Task.FromResult<double?>(null);
            // Off the caller's context, where a pong would wait for the next frame.
            return Task.Run(() => Ping.MeasureAsync(host, (int)port.Value));
        }
    }
}
