package dev.ratelimit.replay.log;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The text logs of proxies and load balancers. A pattern's groups are named for their fields. */
@SuppressWarnings("ImmutableEnumChecker") // the list is never changed
enum ProxyFormat implements LineFormat {
  AWS(
      "AWS load balancer log",
      """
      ^(?:[a-z2]++\\s)? (?<time>\\d{4}-\\S++) \\s \\S++ \\s (?<client>\\S+:\\d++) \\s \\S++
      (?:\\s [-\\d.]++){3} \\s (?<status>\\d++|-) \\s \\S++ \\s \\d++ \\s \\d++
      \\s "(?<request>QUOTED)" (?:\\s "(?<useragent>QUOTED)")?
      (?:(?:\\s \\S++){7} \\s (?<starttime>\\d{4}-\\S++))?
      """),
  HAPROXY(
      "HAProxy log",
      """
      (?:^|\\s) (?<client>\\S+):\\d++ \\s \\[(?<time>[^\\]\\[]++)] \\s \\S++ \\s \\S++
      \\s [-+\\d]++(?:/[-+\\d]++){4} \\s (?<status>-?\\d++) (?:\\s \\S++){6}
      (?:\\s \\{(?<captured>[^}]*+)})? (?:\\s \\{[^}]*+})? \\s "(?<request>[^"]*+)
      """),
  /** Istio adds a quoted field before the counts, and the peer near the end. */
  ENVOY(
      "Envoy log",
      """
      ^\\[(?<time>\\d{4}-[^\\]]++)] \\s "(?<request>[^"]*+)" \\s (?<status>\\d++) [^"]++
      (?:"[^"]*+" \\s \\d[^"]++)? "(?<xff>[^"]*+)" \\s "(?<useragent>[^"]*+)" (?:\\s "[^"]*+"){3}
      (?:(?:\\s \\S++){3} \\s (?<client>\\S++))?
      """);

  private final String title;
  private final Pattern pattern;
  private final List<String> groups;

  ProxyFormat(String title, String regex) {
    this.title = title;
    pattern = Pattern.compile(regex.replace("QUOTED", "(?:[^\"\\\\]|\\\\.)*+"), Pattern.COMMENTS);
    groups = Pattern.compile("\\?<(\\w+)>").matcher(regex).results().map(g -> g.group(1)).toList();
  }

  @Override
  public String title() {
    return title;
  }

  @Override
  public boolean hasOwnNames() {
    return false;
  }

  @Override
  public @Nullable Line split(String text) {
    Matcher fields = pattern.matcher(text);
    if (!fields.find()) {
      return null;
    }
    var line = new Line();
    for (String group : groups) {
      String value = fields.group(group);
      if (value != null && group.equals("captured")) {
        UnnamedFields.addTo(line, List.of(value.split("\\|", -1)));
      } else {
        line.add(group, value);
      }
    }
    return line;
  }
}
