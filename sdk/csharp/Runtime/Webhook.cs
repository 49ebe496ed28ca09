using System;
using System.Globalization;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

namespace Lodge
{
    /// <summary>Checks that a hook's request is Lodge's, as Standard Webhooks lays down.</summary>
    public sealed class Webhook
    {
        const string SecretPrefix = "whsec_";
        const int ToleranceSeconds = 5 * 60;

        readonly byte[] key;

        /// <summary>Takes the app's hook secret, "whsec_...".</summary>
        public Webhook(string secret)
        {
            if (secret == null || !secret.StartsWith(SecretPrefix, StringComparison.Ordinal) || secret == SecretPrefix)
                throw new ArgumentException($"a hook secret is {SecretPrefix} and then base64", nameof(secret));
            key = Convert.FromBase64String(secret.Substring(SecretPrefix.Length));
        }

        /// <summary>
        /// Takes the body exactly as it came, and a way to look up headers. Returns the body parsed,
        /// or throws a LodgeException: "webhook_forged" or "webhook_expired".
        /// </summary>
        public Json Verify(byte[] body, Func<string, string> header, DateTimeOffset? now = null)
        {
            string timestamp = header("webhook-timestamp");
            byte[] expected = Encoding.ASCII.GetBytes("v1," + Sign($"{header("webhook-id")}.{timestamp}.", body));
            string[] signatures = (header("webhook-signature") ?? "").Split(' ');
            if (!signatures.Any(one => CryptographicOperations.FixedTimeEquals(Encoding.ASCII.GetBytes(one), expected)))
                throw new LodgeException("webhook_forged", "the request is not signed with this secret");

            long nowSeconds = (now ?? DateTimeOffset.UtcNow).ToUnixTimeSeconds();
            if (!long.TryParse(timestamp, NumberStyles.None, CultureInfo.InvariantCulture, out long seconds) ||
                Math.Abs(nowSeconds - seconds) > ToleranceSeconds)
                throw new LodgeException("webhook_expired", $"the request's time is over {ToleranceSeconds} s from ours");
            return Json.Parse(Encoding.UTF8.GetString(body));
        }

        string Sign(string prefix, byte[] body)
        {
            using (var hmac = new HMACSHA256(key))
                return Convert.ToBase64String(hmac.ComputeHash(Encoding.UTF8.GetBytes(prefix).Concat(body).ToArray()));
        }
    }
}
