package dev.ratelimit.replay.log;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.rule.AddressRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes requests of one file's lines, whatever their format, and notes what it had to assume. */
final class RequestReader {

  private static final Pattern REQUEST_LINE =
      Pattern.compile(
          """
          (?:(?<method>[A-Z-]++) \\s++)?
          (?:[a-z]++://[^/?\\s]++ | (?=[/*])) (?<path>[^?\\s]*+) (?:\\?(?<query>\\S*+))?
          (?:\\s++ HTTP/[\\d.]++)?
          """,
          Pattern.COMMENTS);
  private static final Pattern METHOD = Pattern.compile("[A-Za-z-]++");
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern STATUS = Pattern.compile("([1-9]\\d\\d)(?:[.,]0+)?");
  private static final int UNAUTHORIZED = 401;
  private static final int MAX_LAYOUTS = 1000;
  private static final int TIME_SHOWN = 40;

  private record Client(String name, boolean forwardsForOthers) {}

  private final LogOptions options;
  private final Times times;
  private final Map<String, Field> headers = new HashMap<>();
  private final Map<List<String>, Layout> layouts = new HashMap<>();
  private final Map<String, String> sources = new LinkedHashMap<>();
  private @Nullable Boolean hasPaths;
  private long forwarded;
  private long notBelieved;
  private long withoutMethod;

  RequestReader(LogOptions options) {
    this.options = options;
    times = new Times(options.timeFormat(), options.zone());
    options
        .headers()
        .forEach(name -> headers.put(name.toLowerCase(Locale.ROOT), Field.header(name)));
  }

  Request read(Line line) throws UnreadableLine {
    Layout known = layouts.get(line.names());
    Layout layout = known != null ? known : new Layout(line, options, times);
    if (hasPaths != null && hasPaths != layout.hasPaths()) {
      throw new UnreadableLine(
          hasPaths ? "it has no path" : "it has a path, and the file's first request has none");
    }
    long millis = millis(line, layout);
    int status = status(line, layout);
    Request.Http http = layout.hasPaths() ? http(line, layout, status) : null;
    Client client = client(line, layout);
    var request = new Request(millis, client.name(), client.forwardsForOthers(), status, http);
    if (known == null) {
      remember(line, layout);
    }
    return request;
  }

  private void remember(Line line, Layout layout) {
    if (layouts.size() == MAX_LAYOUTS) {
      layouts.clear();
    }
    layouts.put(line.names(), layout);
    hasPaths = layout.hasPaths();
    layout.fields().forEach(field -> sources.putIfAbsent(field.name(), layout.nameOf(field)));
  }

  private long millis(Line line, Layout layout) throws UnreadableLine {
    String date = layout.value(line, Field.DATE);
    String time = (date == null ? "" : date + " ") + required(line, layout, Field.TIME);
    long millis = times.millis(time);
    if (millis >= 0) {
      return millis;
    }
    boolean timeLike = time.length() <= TIME_SHOWN && time.matches(".*\\d[:/.,-]\\d.*|\\d+");
    throw new UnreadableLine(
        "the field '%s' holds %s. Use ISO 8601, or add a pattern such as --time-format 'M/d/yyyy H:mm:ss'"
            .formatted(
                layout.nameOf(Field.TIME),
                timeLike && AddressRange.address(time) == null
                    ? "'" + time + "', which is not a time with one meaning"
                    : "no time"));
  }

  /** As the filter chooses it. Where the peer is not logged, the last forwarded entry stands in. */
  private Client client(Line line, Layout layout) throws UnreadableLine {
    String entries = layout.value(line, Field.FORWARDED_FOR);
    String peer =
        required(line, layout, layout.has(Field.CLIENT) ? Field.CLIENT : Field.FORWARDED_FOR);
    int comma = peer.lastIndexOf(',');
    if (comma >= 0 && UnnamedFields.lastAddress(peer) != null) {
      entries = peer.substring(0, comma);
      peer = peer.substring(comma + 1).strip();
    } else if (entries == null || entries.equals(peer)) {
      return new Client(peer, false);
    }
    String list = entries;
    ForwardedHeader syntax =
        list.contains("=") ? options.forwardedHeader() : ForwardedHeader.X_FORWARDED_FOR;
    forwarded++;
    notBelieved += options.proxies().contains(AddressRange.address(peer)) ? 0 : 1;
    String client = options.proxies().clientBehind(peer, syntax, () -> list);
    return new Client(client, options.proxies().namesOthers(syntax, list, client));
  }

  private static int status(Line line, Layout layout) {
    Matcher code = STATUS.matcher(Objects.requireNonNullElse(layout.value(line, Field.STATUS), ""));
    return code.matches() ? Integer.parseInt(code.group(1)) : Request.NO_STATUS;
  }

  private Request.Http http(Line line, Layout layout, int status) throws UnreadableLine {
    Field field = layout.has(Field.REQUEST) ? Field.REQUEST : Field.PATH;
    Matcher target = REQUEST_LINE.matcher(required(line, layout, field));
    if (!target.matches() || BROKEN_ESCAPE.matcher(target.group("path")).find()) {
      throw new UnreadableLine(
          "the field '%s' holds no HTTP request".formatted(layout.nameOf(field)));
    }
    String method = either(target.group("method"), layout.value(line, Field.METHOD));
    if (method != null && !METHOD.matcher(method).matches()) {
      throw new UnreadableLine(
          "the field '%s' holds no HTTP method".formatted(layout.nameOf(Field.METHOD)));
    }
    withoutMethod += method == null ? 1 : 0;
    String query = either(target.group("query"), layout.value(line, Field.QUERY));
    Map<String, String> sent = new HashMap<>();
    headers.forEach(
        (name, header) -> sent.compute(name, (same, none) -> layout.value(line, header)));
    return new Request.Http(
        method == null ? "GET" : method.toUpperCase(Locale.ROOT),
        target.group("path").isEmpty() ? "/" : target.group("path"),
        query != null && query.startsWith("?") ? query.substring(1) : query,
        // Servers log the name that was offered, even with the wrong password.
        status == UNAUTHORIZED ? null : layout.value(line, Field.USER),
        Map.copyOf(sent));
  }

  private static @Nullable String either(@Nullable String first, @Nullable String second) {
    return first != null ? first : second;
  }

  private static String required(Line line, Layout layout, Field field) throws UnreadableLine {
    String value = layout.value(line, field);
    if (value == null) {
      throw new UnreadableLine("the field '%s' is empty".formatted(layout.nameOf(field)));
    }
    return value;
  }

  /** The fields that were read, each with the log's name for it. */
  Map<String, String> sources() {
    return sources;
  }

  List<String> assumptions() {
    List<String> all = new ArrayList<>();
    options
        .fieldNames()
        .forEach(
            (field, name) -> {
              if (!name.isEmpty() && !sources.containsKey(field.toLowerCase(Locale.ROOT))) {
                all.add(
                    "--field %s=%s was not used: no line has it, or no rule needs it."
                        .formatted(field, name));
              }
            });
    if (notBelieved > 0) {
      all.add(
          notBelieved
              + " line(s) have forwarded addresses that the filter would ignore, as their peer is"
              + " not in ratelimit.trusted-proxies.");
    } else if (forwarded == 0 && Boolean.TRUE.equals(hasPaths)) {
      all.add("the logged address was taken as the client's. Behind a proxy, check that it is.");
    }
    if (withoutMethod > 0) {
      all.add(withoutMethod + " line(s) have no method, and were taken as GET.");
    }
    if (times.assumedUtc()) {
      all.add("times without an offset were taken as UTC. --zone names another zone.");
    }
    return all;
  }
}
