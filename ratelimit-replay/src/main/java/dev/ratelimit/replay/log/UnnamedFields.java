package dev.ratelimit.replay.log;

import dev.ratelimit.internal.rule.AddressRange;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the forwarded addresses among the fields that a server adds without a name. */
final class UnnamedFields {

  private static final Pattern PORT = Pattern.compile("[.\\]]\\d*+:\\d++$");

  private UnnamedFields() {}

  /** Adds them as {@code extra1} and so on, which {@code --field} can name. */
  static void addTo(Line line, List<String> values) {
    for (int i = 0; i < values.size(); i++) {
      line.add("extra" + (i + 1), values.get(i));
    }
    // With a port, it is the server behind the proxy.
    values.stream()
        .filter(value -> lastAddress(value) != null && !hasPort(value))
        .distinct()
        .forEach(value -> line.add(Field.FORWARDED_FOR.name(), value));
  }

  /** Of a list of addresses. The earlier entries are a caller's text, and can be anything. */
  static @Nullable AddressRange lastAddress(String list) {
    return AddressRange.address(list.substring(list.lastIndexOf(',') + 1).strip());
  }

  static boolean hasPort(String address) {
    return PORT.matcher(address).find();
  }
}
