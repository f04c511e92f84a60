package dev.ratelimit.internal.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.http.RefusalPage;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;

/** Gives a browser a page, and any other client problem JSON. */
public final class DefaultRefusalWriter implements RefusalWriter {

  @Override
  public void write(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    RefusalResponses.write(
        RefusalPage.isPreferred(request.getHeader(HttpHeaders.ACCEPT))
            ? RefusalPage.of(refusal, request::getHeader, request.getContextPath())
            : Refusals.problem(refusal),
        response);
  }
}
