using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Lodge
{
    sealed class JsonParser
    {
        // Twice what Lodge takes, which leaves space for the reply around a config.
        const int MaxDepth = 128;

        readonly string text;
        int at;

        public JsonParser(string text)
        {
            this.text = text;
        }

        public Json ReadAll()
        {
            Json value = ReadValue(0);
            SkipSpace();
            if (at < text.Length)
                throw Expected("the end");
            return value;
        }

        Json ReadValue(int depth)
        {
            SkipSpace();
            if (depth == MaxDepth && at < text.Length && (text[at] == '{' || text[at] == '['))
                throw Expected($"at most {MaxDepth} levels");
            if (Take("{"))
                return ReadObject(depth);
            if (Take("["))
                return ReadArray(depth);
            if (Take("\""))
                return ReadString();
            if (Take("true"))
                return true;
            if (Take("false"))
                return false;
            return Take("null") ? Json.Null : ReadNumber();
        }

        Json ReadObject(int depth)
        {
            var json = new Json();
            if (TakeMark("}"))
                return json;
            do
            {
                NeedMark("\"");
                string key = ReadString();
                NeedMark(":");
                json.Add(key, ReadValue(depth + 1));
            } while (TakeMark(","));
            NeedMark("}");
            return json;
        }

        Json ReadArray(int depth)
        {
            var items = new List<Json>();
            if (TakeMark("]"))
                return Json.Array(items);
            do
                items.Add(ReadValue(depth + 1));
            while (TakeMark(","));
            NeedMark("]");
            return Json.Array(items);
        }

        string ReadString()
        {
            var value = new StringBuilder();
            while (at < text.Length && text[at] >= ' ')
            {
                char c = text[at++];
                if (c == '"')
                    return value.ToString();
                value.Append(c == '\\' ? ReadEscape() : c);
            }
            throw Expected("a closing quote");
        }

        char ReadEscape()
        {
            int index = at < text.Length ? "\"\\/bfnrt".IndexOf(text[at]) : -1;
            if (index >= 0)
            {
                at++;
                return "\"\\/\b\f\n\r\t"[index];
            }
            ushort unit;
            if (!Take("u") || at + 4 > text.Length ||
                !ushort.TryParse(text.Substring(at, 4), NumberStyles.AllowHexSpecifier, null, out unit))
                throw Expected("an escape");
            at += 4;
            return (char)unit;
        }

        Json ReadNumber()
        {
            int start = at;
            Take("-");
            if (!Take("0"))
                NeedDigits();
            if (Take("."))
                NeedDigits();
            if (Take("e+") || Take("e-") || Take("e") || Take("E+") || Take("E-") || Take("E"))
                NeedDigits();
            return new Json(JsonKind.Number, text.Substring(start, at - start));
        }

        void NeedDigits()
        {
            int start = at;
            while (at < text.Length && text[at] >= '0' && text[at] <= '9')
                at++;
            if (at == start)
                throw Expected("a value");
        }

        void SkipSpace()
        {
            while (at < text.Length && " \t\r\n".IndexOf(text[at]) >= 0)
                at++;
        }

        bool Take(string word)
        {
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0)
                return false;
            at += word.Length;
            return true;
        }

        bool TakeMark(string mark)
        {
            SkipSpace();
            return Take(mark);
        }

        void NeedMark(string mark)
        {
            if (!TakeMark(mark))
                throw Expected(mark);
        }

        FormatException Expected(string what) =>
            new FormatException($"not JSON: expected {what} at character {at}");
    }
}
