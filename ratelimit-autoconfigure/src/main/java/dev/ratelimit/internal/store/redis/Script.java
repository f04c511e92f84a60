package dev.ratelimit.internal.store.redis;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.LuaFiles;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.data.redis.core.script.DigestUtils;

/** The one Lua script: {@code decide.lua} with the twin of every algorithm inside it. */
final class Script {

  /** One twin serves every period and zone, and rules may name those at any time. */
  private static final Algorithm ANY_CALENDAR =
      new CalendarWindow(CalendarWindow.Period.DAY, ZoneOffset.UTC);

  private final Map<Algorithm, Integer> numbers = new HashMap<>();
  private final String source;
  private final String sha1;

  Script(Collection<Algorithm> algorithms) {
    var twins = new StringBuilder();
    for (Algorithm algorithm :
        Stream.concat(algorithms.stream(), Stream.of(ANY_CALENDAR)).toList()) {
      String lua = algorithm.lua();
      if (lua != null && numbers.putIfAbsent(twinOf(algorithm), numbers.size() + 1) == null) {
        twins.append("if number == ").append(numberOf(algorithm)).append(" then\n");
        twins.append(lua).append("\nend\n");
      }
    }
    source =
        LuaFiles.read(Script.class, "decide")
            .replace("--[[HELPERS]]", LuaFiles.read(Script.class, "helpers"))
            .replace("--[[STEPWISE]]", LuaFiles.read(Script.class, "stepwise"))
            .replace("--[[RECOVER]]", LuaFiles.read(Script.class, "recover"))
            .replace("--[[TWINS]]", twins);
    sha1 = DigestUtils.sha1DigestAsHex(source);
  }

  private static Algorithm twinOf(Algorithm algorithm) {
    return algorithm instanceof CalendarWindow ? ANY_CALENDAR : algorithm;
  }

  int numberOf(Algorithm algorithm) {
    return Objects.requireNonNull(numbers.get(twinOf(algorithm)), "The algorithm has no Lua");
  }

  byte[] source() {
    return source.getBytes(StandardCharsets.UTF_8);
  }

  String sha1() {
    return sha1;
  }
}
