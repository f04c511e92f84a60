package dev.ratelimit.replay.log;

import dev.ratelimit.internal.http.TrustedProxies;
import dev.ratelimit.internal.rule.AddressRange;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The common and combined log formats, with what servers put around them: a virtual host or
 * forwarded addresses in front, and more fields at the end.
 */
final class AccessLogFormat implements LineFormat {

  private static final String QUOTED = "(?:[^\"\\\\]|\\\\.)*+";
  private static final Pattern TIME_ONWARD =
      Pattern.compile(
          """
          \\s \\[(?<time>[^\\]\\[]{8,40}+)] \\s++ "(?<request>%1$s)" \\s++
          (?<status>\\d{3}) \\s++ (?:\\d++|-)
          (?:\\s++ "(?<referer>%1$s)" \\s++ "(?<agent>%1$s)")?
          """
              .formatted(QUOTED),
          Pattern.COMMENTS);

  /** A quoted text, or a word or a list of words. Either may follow a label. */
  private static final Pattern WORD =
      Pattern.compile(
          "(?:[\\w-]++(?:=|:(?=\")))?(?:\"(%s)\"|\\(([^()]*+)\\)|((?:[^\\s,]|,\\s*+)++))"
              .formatted(QUOTED));

  /** What two addresses in front mean, as the file's earlier lines have shown it. */
  private @Nullable List<String> pair;

  @Override
  public String title() {
    return "access log";
  }

  @Override
  public boolean hasOwnNames() {
    return false;
  }

  @Override
  public @Nullable Line split(String text) {
    Matcher fields = TIME_ONWARD.matcher(text);
    if (!fields.find()) {
      return null;
    }
    var line = new Line();
    addFront(line, words(text.substring(0, fields.start())));
    Stream.of("time", "request", "status", "referer")
        .forEach(name -> line.add(name, fields.group(name)));
    line.add("user-agent", fields.group("agent"));
    UnnamedFields.addTo(line, words(text.substring(fields.end())));
    return line;
  }

  private static List<String> words(String text) {
    return WORD.matcher(text).results().map(AccessLogFormat::unquoted).toList();
  }

  private static String unquoted(MatchResult word) {
    return word.group(word.start(1) >= 0 ? 1 : word.start(2) >= 0 ? 2 : 3);
  }

  /** The client is followed by an identity, which no server fills in, and by the user. */
  private void addFront(Line line, List<String> words) {
    int identity = Math.min(1, words.size());
    for (int i = words.size() - 2; i > 1; i--) {
      if (words.get(i).equals("-")) {
        identity = i;
        break;
      }
    }
    if (words.size() == 1 && UnnamedFields.lastAddress(words.get(0)) == null) {
      line.add("first", words.get(0));
    } else if (identity == 1 || (identity > 1 && words.get(1).equals("-"))) {
      line.add("client", words.get(0));
    } else if (identity > 1) {
      addPair(line, words.get(identity - 2), words.get(identity - 1));
    }
    if (identity + 1 < words.size()) {
      line.add("user", String.join(" ", words.subList(identity + 1, words.size())));
    }
  }

  private void addPair(Line line, String first, String second) {
    line.add("first", first);
    line.add("second", second);
    AddressRange one = UnnamedFields.lastAddress(first);
    AddressRange other = UnnamedFields.lastAddress(second);
    List<String> forwardedFirst = List.of("forwarded-for", "client");
    List<String> forwardedSecond = List.of("client", "forwarded-for");
    if (first.equals("-") || first.contains(",")) {
      pair = pair == null ? forwardedFirst : pair;
    } else if (one == null || UnnamedFields.hasPort(first)) {
      pair = pair == null ? List.of("virtual-host", "client") : pair;
    } else if (other == null || second.contains(",")) {
      pair = pair == null ? forwardedSecond : pair;
    } else if (pair == null
        && !TrustedProxies.PRIVATE.contains(one)
        && TrustedProxies.PRIVATE.contains(other)) {
      pair = forwardedFirst;
    }
    // Two clients make the reader ask which is meant.
    List<String> names = pair == null ? List.of("client", "client") : pair;
    line.add(names.get(0), first);
    line.add(names.get(1), second);
  }
}
