package dev.ratelimit.internal.http;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimitException;
import dev.ratelimit.RateLimiterUnavailableException;
import dev.ratelimit.Refusal;
import dev.ratelimit.RuleDecision;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** The status of a refusal, and its body for a program: problem details, as in RFC 9457. */
public final class Refusals {
  /** The headers of a preflight's answer that let a script read a refusal too. */
  public static final List<String> CORS_PERMISSION =
      List.of(
          HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN,
          HttpHeaders.ACCESS_CONTROL_ALLOW_CREDENTIALS,
          HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS,
          HttpHeaders.VARY);

  private static final String TYPES = "https://iana.org/assignments/http-problem-types#";
  private static final String UPSTREAM = "upstream";
  private static final int MAX_CAUSES = 10;

  /** What describes a body, or lets a cache keep it. */
  private static final Pattern OF_REPLACED_RESPONSE =
      Pattern.compile(
          "(?i)content-(?!security).*|etag|last-modified|expires|surrogate-control|.*cache-control");

  private Refusals() {}

  /** The refusal among a failure's causes, if there is one. */
  public static @Nullable RateLimitException causeOf(Throwable failure) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
      if (cause instanceof RateLimitException refused) {
        return forCaller(refused);
      }
    }
    return null;
  }

  /** A partner's limit is not the caller's, to whom the service is just unavailable for a while. */
  public static RateLimitException forCaller(RateLimitException refused) {
    if (!(refused instanceof RateLimitExceededException exceeded && exceeded.isOutbound())) {
      return refused;
    }
    var unavailable =
        new Decision(Decision.Status.FAILED_CLOSED, 0, 0, refused.decision().waitMillis(), 0, 0, 0);
    return new RateLimiterUnavailableException(
        new Refusal(List.of(new RuleDecision(UPSTREAM, 0, unavailable))));
  }

  public static int status(Refusal refusal) {
    return refusal.decision().storeFailed() ? 503 : 429;
  }

  /** Whether a header that was set for the response that a refusal replaces must go. */
  public static boolean drops(String header) {
    return OF_REPLACED_RESPONSE.matcher(header).matches();
  }

  /** Rule names need no escaping. */
  public static Body problem(Refusal refusal) {
    Decision decision = refusal.decision();
    String retry = "Retry in " + refusal.retryAfterSeconds() + " s.";
    String kind =
        decision.storeFailed()
            ? "temporary-reduced-capacity\",\"title\":\"Service Unavailable"
            : "quota-exceeded\",\"title\":\"Too Many Requests";
    String detail =
        decision.storeFailed()
            ? (refusal.rules().contains(UPSTREAM)
                    ? "The service is busy. "
                    : "The rate limit cannot be checked. ")
                + retry
            : decision.neverFits()
                ? "This request costs more than the rate limit ever allows."
                : "The rate limit is exceeded. " + retry;
    return new Body(
        "application/problem+json",
        "{\"type\":\""
            + TYPES
            + kind
            + "\",\"status\":"
            + status(refusal)
            + ",\"detail\":\""
            + detail
            + "\",\"violated-policies\":[\""
            + String.join("\",\"", refusal.rules())
            + "\"]}");
  }
}
