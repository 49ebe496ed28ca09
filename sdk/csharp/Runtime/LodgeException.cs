using System;

namespace Lodge
{
    /// <summary>Lodge said no, or could not be reached.</summary>
    public sealed class LodgeException : Exception
    {
        /// <summary>Such as "room_full", "ticket_expired" or "unreachable".</summary>
        public string Code { get; }
        /// <summary>The HTTP status, or 0 if there was none.</summary>
        public int Status { get; }
        public TimeSpan? RetryAfter { get; internal set; }
        /// <summary>The end of the game's log, where a server failed to start.</summary>
        public string Log { get; internal set; }

        public LodgeException(string code, string message, int status = 0, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
            Status = status;
        }
    }
}
