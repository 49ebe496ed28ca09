using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Lodge
{
    public enum JsonKind { Null, Bool, Number, String, Array, Object }

    /// <summary>
    /// A JSON value. What is missing reads as <see cref="Null"/>, so lookups can be chained. Build
    /// an object with <c>new Json { { "map", "dust" } }</c>. ToString gives JSON text.
    /// </summary>
    public sealed class Json : IEnumerable<KeyValuePair<string, Json>>
    {
        public static readonly Json Null = new Json(JsonKind.Null, "null");

        // A string's value, or another scalar's source, so that no digit of a number is lost.
        readonly string text;
        readonly Json[] items = System.Array.Empty<Json>();
        readonly Dictionary<string, Json> members;

        public JsonKind Kind { get; }

        /// <summary>An empty object.</summary>
        public Json()
        {
            Kind = JsonKind.Object;
            members = new Dictionary<string, Json>();
        }

        internal Json(JsonKind kind, string text)
        {
            Kind = kind;
            this.text = text;
        }

        Json(Json[] items)
        {
            Kind = JsonKind.Array;
            this.items = items;
        }

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static Json Parse(string text) => new JsonParser(text).ReadAll();

        public static Json Array(IEnumerable<Json> items) =>
            items == null ? Null : new Json(items.Select(item => item ?? Null).ToArray());

        public static Json Array(IEnumerable<string> items) =>
            Array(items?.Select(item => (Json)item));

        public static implicit operator Json(string value) =>
            value == null ? Null : new Json(JsonKind.String, value);

        public static implicit operator Json(bool value) =>
            new Json(JsonKind.Bool, value ? "true" : "false");

        public static implicit operator Json(long value) =>
            new Json(JsonKind.Number, value.ToString(CultureInfo.InvariantCulture));

        public static implicit operator Json(double value)
        {
            if (double.IsNaN(value) || double.IsInfinity(value))
                throw new ArgumentException($"JSON has no number {value}");
            return new Json(JsonKind.Number, value.ToString("R", CultureInfo.InvariantCulture));
        }

        public Json this[string key] =>
            members != null && members.TryGetValue(key, out Json value) ? value : Null;

        public IReadOnlyList<Json> Items => items;
        public bool IsNull => Kind == JsonKind.Null;

        // Each is null for a value of another kind.
        public string AsString => Kind == JsonKind.String ? text : null;
        public bool? AsBool => Kind == JsonKind.Bool ? text == "true" : (bool?)null;

        public long? AsLong =>
            Kind == JsonKind.Number &&
            long.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out long value)
                ? value : (long?)null;

        public double? AsDouble =>
            Kind == JsonKind.Number &&
            double.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out double value)
                ? value : (double?)null;

        internal DateTimeOffset? AsTime =>
            Kind == JsonKind.String
                ? DateTimeOffset.Parse(text, CultureInfo.InvariantCulture) : (DateTimeOffset?)null;

        internal IReadOnlyList<string> AsStrings => items.Select(item => item.AsString).ToArray();

        internal IReadOnlyDictionary<string, string> AsLabels =>
            this.ToDictionary(label => label.Key, label => label.Value.AsString);

        /// <summary>Sets a member of an object.</summary>
        public void Add(string key, Json value)
        {
            if (members == null)
                throw new InvalidOperationException($"a JSON {Kind} has no members");
            members[key] = value ?? Null;
        }

        /// <summary>The same, but leaves a null out.</summary>
        internal Json With(string key, Json value)
        {
            if (value != null && !value.IsNull)
                Add(key, value);
            return this;
        }

        internal static Json Object<T>(IEnumerable<KeyValuePair<string, T>> pairs, Func<T, Json> convert)
        {
            if (pairs == null)
                return Null;
            var json = new Json();
            foreach (var pair in pairs)
                json.Add(pair.Key, convert(pair.Value));
            return json;
        }

        public IEnumerator<KeyValuePair<string, Json>> GetEnumerator() =>
            (members ?? Enumerable.Empty<KeyValuePair<string, Json>>()).GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public override string ToString()
        {
            switch (Kind)
            {
                case JsonKind.String:
                    return Quote(text);
                case JsonKind.Array:
                    return "[" + string.Join<Json>(",", items) + "]";
                case JsonKind.Object:
                    return "{" + string.Join(",", members.Select(m => Quote(m.Key) + ":" + m.Value.ToString())) + "}";
                default:
                    return text;
            }
        }

        static string Quote(string value)
        {
            var quoted = new StringBuilder("\"");
            foreach (char c in value)
            {
                if (c < ' ')
                    quoted.Append("\\u").Append(((int)c).ToString("x4"));
                else if (c == '"' || c == '\\')
                    quoted.Append('\\').Append(c);
                else
                    quoted.Append(c);
            }
            return quoted.Append('"').ToString();
        }
    }
}
