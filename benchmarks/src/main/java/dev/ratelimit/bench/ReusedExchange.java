package dev.ratelimit.bench;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.http.MappingMatch;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.mock.web.MockHttpServletMapping;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** One thread's request and response, used again and again so that only the limiter is timed. */
final class ReusedExchange {

  private final Map<String, String> headers = new HashMap<>(Map.of("X-Plan", "pro"));
  private final boolean proxied;
  private boolean reachedHandler;

  private final MockHttpServletRequest request =
      new MockHttpServletRequest("GET", App.PATH) {
        @Override
        public @Nullable String getHeader(String name) {
          return headers.get(name);
        }

        @Override
        public Enumeration<String> getHeaders(String name) {
          String value = headers.get(name);
          return Collections.enumeration(value == null ? List.of() : List.of(value));
        }
      };

  private final Map<String, @Nullable String> written = new HashMap<>();
  private final MockHttpServletResponse response =
      new MockHttpServletResponse() {
        @Override
        public void setHeader(@Nullable String name, @Nullable String value) {
          written.put(String.valueOf(name), value);
        }
      };

  ReusedExchange(Workload workload) {
    proxied = workload.has("proxy");
    request.setServletPath(App.PATH);
    request.setRemoteAddr("10.0.0.1");
    request.setHttpServletMapping(
        new MockHttpServletMapping("", "/", "dispatcherServlet", MappingMatch.DEFAULT));
  }

  private void beginFor(String address) {
    request.clearAttributes();
    if (proxied) {
      headers.put("X-Forwarded-For", address);
    } else {
      request.setRemoteAddr(address);
    }
  }

  Contestant through(Filter first, Filter second) {
    FilterChain handler = (in, out) -> reachedHandler = true;
    FilterChain rest = (in, out) -> second.doFilter(in, out, handler);
    return key -> {
      beginFor(key);
      reachedHandler = false;
      first.doFilter(request, response, rest);
      return reachedHandler;
    };
  }

  Contestant around(BooleanSupplier call) {
    var attributes = new ServletRequestAttributes(request, response);
    return key -> {
      beginFor(key);
      RequestContextHolder.setRequestAttributes(attributes);
      return call.getAsBoolean();
    };
  }
}
