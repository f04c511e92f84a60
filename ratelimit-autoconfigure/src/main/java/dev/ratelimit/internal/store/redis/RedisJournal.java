package dev.ratelimit.internal.store.redis;

import dev.ratelimit.internal.LuaFiles;
import dev.ratelimit.internal.store.overrides.Journal;
import dev.ratelimit.internal.store.overrides.OverrideEntry;
import dev.ratelimit.internal.store.redis.connection.LuaScript;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The journal of overrides as one string, which needs no command that deciding does not. */
final class RedisJournal implements Journal {
  private static final LuaScript SCRIPT =
      new LuaScript(LuaFiles.read(RedisJournal.class, "journal"));

  private final RedisScripts scripts;
  private final RedisSettings settings;

  RedisJournal(RedisScripts scripts, RedisSettings settings) {
    this.scripts = scripts;
    this.settings = settings;
  }

  @Override
  public Page read(long position, int maxLines, boolean withTime) {
    String[] reply =
        run("read", position, maxLines, withTime && settings.clock() == null).split(" ", 3);
    List<String> lines = new ArrayList<>();
    for (int at = 0; at < reply[2].length(); at += OverrideEntry.LINE_LENGTH) {
      lines.add(reply[2].substring(at, at + OverrideEntry.LINE_LENGTH));
    }
    return new Page(
        Long.parseLong(reply[0]), lines, reply[1].isEmpty() ? null : Long.valueOf(reply[1]));
  }

  @Override
  public boolean append(long last, List<String> lines) {
    return !run("append", last, String.join("", lines)).isEmpty();
  }

  @Override
  public void dropBefore(long position) {
    run("drop", position);
  }

  @Override
  public void clear() {
    run("clear", 0);
  }

  private String run(Object... arguments) {
    List<String> key = List.of(settings.keyPrefix() + ":1overrides");
    return scripts.run(SCRIPT, key, Stream.of(arguments).map(String::valueOf).toList()).join();
  }
}
