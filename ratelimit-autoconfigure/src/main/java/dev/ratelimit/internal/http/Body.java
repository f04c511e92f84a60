package dev.ratelimit.internal.http;

import java.nio.charset.StandardCharsets;

/** The body of a response that the limiter writes itself. */
public record Body(String contentType, String text) {

  public byte[] bytes() {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
