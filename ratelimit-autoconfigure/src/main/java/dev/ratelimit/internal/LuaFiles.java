package dev.ratelimit.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.core.io.ClassPathResource;

/** Reads the Lua files that lie beside their classes. */
public final class LuaFiles {

  private LuaFiles() {}

  public static String read(Class<?> neighbour, String name) {
    try {
      return new ClassPathResource(name + ".lua", neighbour)
          .getContentAsString(StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
