package dev.ratelimit.it.config.slice;

import dev.ratelimit.KeyResolver;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

@Component("tenant")
class Tenant implements KeyResolver {
  @Override
  public String resolve(HttpServletRequest request) {
    return "acme";
  }
}
