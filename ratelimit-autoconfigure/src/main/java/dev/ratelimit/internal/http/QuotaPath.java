package dev.ratelimit.internal.http;

import dev.ratelimit.internal.rule.SingleSource;
import org.springframework.http.HttpHeaders;

/**
 * What a request for the caller's quotas is charged. It costs none of the quotas that it lists, but
 * its answer tells whether credentials are good. So those are charged until they are accepted.
 */
final class QuotaPath {

  private QuotaPath() {}

  static boolean isCharged(LimitedRequest request, Routes.Match match) {
    // A guesser picks any other key himself, and its owner must be able to see that it is used up.
    boolean stopsGuessing =
        match.rule().key().is(SingleSource.Kind.IP_ADDRESS) && !match.needsUser();
    return !CallerQuotas.lists(match.rule())
        || LoginAttempt.awaitsPasswordCheck(request, match)
        || (stopsGuessing && mayHaveCredentials(request));
  }

  private static boolean mayHaveCredentials(LimitedRequest request) {
    return request.limiter.hasCredentials(request::header)
        || request.hasQuery()
        || request.rules().rules().all().stream()
            .flatMap(rule -> rule.reads(SingleSource.Kind.HEADER).stream())
            .anyMatch(name -> request.header(name) != null);
  }

  /** Behind the filters: false if Security has let the request by as that of a stranger. */
  static boolean isAccepted(LimitedRequest request) {
    return !request.limiter.isSecured()
        || request.user() != null
        || request.header(HttpHeaders.AUTHORIZATION) == null;
  }
}
