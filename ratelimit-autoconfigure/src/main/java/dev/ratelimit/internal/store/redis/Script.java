package dev.ratelimit.internal.store.redis;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.LuaFiles;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.store.redis.connection.LuaScript;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The one Lua script: {@code decide.lua} with the twin of every algorithm inside it. */
final class Script {

  /** One twin serves every period and zone, and rules may name those at any time. */
  private static final Algorithm ANY_CALENDAR =
      new CalendarWindow(CalendarWindow.Period.DAY, ZoneOffset.UTC);

  private final Map<Algorithm, Integer> numbers = new HashMap<>();
  private final ThrottledLog log = new ThrottledLog(RedisStore.class);
  private final LuaScript lua;

  Script(Collection<Algorithm> algorithms) {
    var twins = new StringBuilder();
    for (Algorithm algorithm :
        Stream.concat(algorithms.stream(), Stream.of(ANY_CALENDAR)).toList()) {
      String twin = algorithm.lua();
      if (twin != null && numbers.putIfAbsent(twinOf(algorithm), numbers.size() + 1) == null) {
        twins.append("if number == ").append(numberOf(algorithm)).append(" then\n");
        twins.append(twin).append("\nend\n");
      }
    }
    String source =
        LuaFiles.read(Script.class, "decide")
            .replace("--[[HELPERS]]", LuaFiles.read(Script.class, "helpers"))
            .replace("--[[STEPWISE]]", LuaFiles.read(Script.class, "stepwise"))
            .replace("--[[RECOVER]]", LuaFiles.read(Script.class, "recover"))
            .replace("--[[TWINS]]", twins);
    lua = new LuaScript(source);
  }

  private static Algorithm twinOf(Algorithm algorithm) {
    return algorithm instanceof CalendarWindow ? ANY_CALENDAR : algorithm;
  }

  int numberOf(Algorithm algorithm) {
    return Objects.requireNonNull(numbers.get(twinOf(algorithm)), "The algorithm has no Lua");
  }

  /** Logs that a run found this key damaged. */
  void repaired(byte[] key) {
    log.warn(
        "The Redis key "
            + new String(key, StandardCharsets.UTF_8)
            + " held a damaged value and starts afresh. Does another program write under"
            + " ratelimit.redis.key-prefix?");
  }

  LuaScript lua() {
    return lua;
  }
}
