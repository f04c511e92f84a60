package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.QuotaHeaders;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Keeps the quota headers readable by a script, when later CORS handling sets its own list. */
final class ExposingResponse extends HttpServletResponseWrapper {

  private static final String EXPOSE = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;

  private final QuotaHeaders headers;

  private ExposingResponse(HttpServletResponse response, QuotaHeaders headers) {
    super(response);
    this.headers = headers;
  }

  static HttpServletResponse of(
      HttpServletRequest request, HttpServletResponse response, QuotaHeaders headers) {
    return hasOrigin(request) ? new ExposingResponse(response, headers) : response;
  }

  static void expose(
      HttpServletRequest request, HttpServletResponse response, QuotaHeaders headers) {
    if (hasOrigin(request)) {
      expose(response, headers);
    }
  }

  private static void expose(HttpServletResponse response, QuotaHeaders headers) {
    String missing = headers.missingFrom(response.getHeaders(EXPOSE));
    if (missing != null) {
      response.addHeader(EXPOSE, missing);
    }
  }

  private static boolean hasOrigin(HttpServletRequest request) {
    return request.getHeader(HttpHeaders.ORIGIN) != null;
  }

  @Override
  public void setHeader(String name, @Nullable String value) {
    super.setHeader(name, value);
    if (EXPOSE.equalsIgnoreCase(name)) {
      expose(this, headers);
    }
  }
}
