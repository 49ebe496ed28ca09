using System.Threading;
using System.Threading.Tasks;

namespace Lodge
{
    /// <summary>For a studio's own backend. Its token must never be shipped in a game.</summary>
    public sealed class LodgeBackend : LodgeApp
    {
        public LodgeBackend(string url, string app, string token, ITransport transport = null)
            : base(url, app, token, transport)
        {
        }

        public Task EndRoomAsync(string name, CancellationToken cancel = default(CancellationToken)) =>
            CallAsync("DELETE", RoomPath(name), null, cancel);

        /// <summary>Any other JSON route of the app, such as "/servers".</summary>
        public Task<Json> RequestAsync(string method, string path, Json body = null,
                                       CancellationToken cancel = default(CancellationToken)) =>
            CallAsync(method, AppPath + path, body, cancel);
    }
}
