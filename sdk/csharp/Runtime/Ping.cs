using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading.Tasks;

namespace Lodge
{
    /// <summary>The round trip to one region, over UDP.</summary>
    static class Ping
    {
        const int Samples = 3;

        static readonly TimeSpan Timeout = TimeSpan.FromSeconds(1);
        /// <summary>A ping that is still out after this may be lost, and the next does not wait for it.</summary>
        static readonly TimeSpan Resend = TimeSpan.FromMilliseconds(300);

#if UNITY_WEBGL && !UNITY_EDITOR
        public static bool IsPossible => false;
#else
        public static bool IsPossible => true;
#endif

        /// <summary>The best of a few, in milliseconds; null if none came back in time.</summary>
        public static async Task<double?> MeasureAsync(string host, int port)
        {
            var samples = new List<double>();
            Task deadline = Task.Delay(Timeout);
            try
            {
                Task<IPAddress[]> lookUp = Abandonable(Dns.GetHostAddressesAsync(host));
                if (await Task.WhenAny(lookUp, deadline) == deadline)
                    return null;
                // IPv4 first, as games bind that unless they are given an IPv6 address.
                IPAddress address = (await lookUp).OrderBy(one => one.AddressFamily).First();
                using (var socket = new UdpClient(address.AddressFamily))
                {
                    socket.Connect(address, port);
                    await SampleAsync(socket, samples, deadline);
                }
            }
            catch (Exception)
            {
                // Platforms refuse sockets in many ways, and none of them may fail a join.
            }
            return samples.Count == 0 ? (double?)null : samples.Min();
        }

        static async Task SampleAsync(UdpClient socket, List<double> samples, Task deadline)
        {
            var clocks = new Dictionary<string, Stopwatch>();
            Task<UdpReceiveResult> arrival = null;
            while (samples.Count < Samples && !deadline.IsCompleted)
            {
                string tag = Guid.NewGuid().ToString("N");
                byte[] ping = Encoding.ASCII.GetBytes("ping" + tag);
                arrival = arrival ?? Abandonable(socket.ReceiveAsync());
                clocks["pong" + tag] = Stopwatch.StartNew();
                socket.Send(ping, ping.Length);
                if (await Task.WhenAny(arrival, deadline, Task.Delay(Resend)) != arrival)
                    continue;

                string pong = Encoding.ASCII.GetString((await arrival).Buffer);
                arrival = null;
                if (clocks.TryGetValue(pong, out Stopwatch clock))
                    samples.Add(clock.Elapsed.TotalMilliseconds);
            }
        }

        /// <summary>If it fails once nobody waits for it, that is not reported as an unobserved exception.</summary>
        static Task<T> Abandonable<T>(Task<T> task)
        {
            task.ContinueWith(failed => failed.Exception, TaskContinuationOptions.OnlyOnFaulted);
            return task;
        }
    }
}
