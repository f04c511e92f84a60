package dev.ratelimit;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** A bean that replaces the problem body of refusals, for the filter and the annotation alike. */
@FunctionalInterface
public interface RefusalWriter {

  /** Writes the body. The status (429 or 503) and the headers are already set. */
  void write(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException;
}
