package dev.ratelimit.internal.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalWriter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** The default body of a refusal: problem details, as in RFC 9457. Rule names need no escaping. */
public final class ProblemWriter implements RefusalWriter {

  private static final String TYPES = "https://iana.org/assignments/http-problem-types#";

  @Override
  public void write(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    Decision decision = refusal.decision();
    String retry = "Retry in " + refusal.retryAfterSeconds() + " s.";
    String kind =
        decision.storeFailed()
            ? "temporary-reduced-capacity\",\"title\":\"Service Unavailable"
            : "quota-exceeded\",\"title\":\"Too Many Requests";
    String detail =
        decision.storeFailed()
            ? "The rate limit cannot be checked. " + retry
            : decision.neverFits()
                ? "This request costs more than the rate limit ever allows."
                : "The rate limit is exceeded. " + retry;
    byte[] body =
        ("{\"type\":\""
                + TYPES
                + kind
                + "\",\"status\":"
                + response.getStatus()
                + ",\"detail\":\""
                + detail
                + "\",\"violated-policies\":[\""
                + String.join("\",\"", refusal.rules())
                + "\"]}")
            .getBytes(StandardCharsets.UTF_8);
    response.setContentType("application/problem+json");
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }
}
