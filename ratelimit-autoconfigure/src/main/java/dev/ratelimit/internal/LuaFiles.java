package dev.ratelimit.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.springframework.core.io.ClassPathResource;

/** Reads the Lua files that lie beside their classes. */
public final class LuaFiles {

  private LuaFiles() {}

  /** The named files, one after the other. */
  public static String read(Class<?> neighbour, String... names) {
    return Arrays.stream(names).map(name -> readOne(neighbour, name)).collect(Collectors.joining());
  }

  private static String readOne(Class<?> neighbour, String name) {
    try {
      return new ClassPathResource(name + ".lua", neighbour)
          .getContentAsString(StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
