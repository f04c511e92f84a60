package dev.ratelimit.internal.rule;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.OutboundRequest;
import dev.ratelimit.OutboundResponse;
import java.util.Map;
import java.util.function.Predicate;
import org.springframework.util.ClassUtils;

/**
 * The types in which the application's web stack meets rules.
 *
 * @param requestType the {@code #request} of expressions
 * @param responseType their {@code #response}
 * @param resolverType the beans that {@code bean:NAME} may name
 * @param resolverNeedsUser whether such a bean must run after authentication
 */
public record WebStack(
    Class<?> requestType,
    Class<?> responseType,
    Class<?> resolverType,
    Predicate<Object> resolverNeedsUser) {

  /** The servlet stack, whose rules an application with no web server can read too. */
  public static final WebStack SERVLET =
      new WebStack(
          servletType("HttpServletRequest"),
          servletType("HttpServletResponse"),
          KeyResolver.class,
          resolver -> ((KeyResolver) resolver).needsUser());

  /** The application's own calls, which have no resolvers. */
  static final WebStack OUTBOUND =
      new WebStack(OutboundRequest.class, OutboundResponse.class, Void.class, resolver -> false);

  private static Class<?> servletType(String name) {
    String type = "jakarta.servlet.http." + name;
    return ClassUtils.isPresent(type, null)
        ? ClassUtils.resolveClassName(type, null)
        : Object.class;
  }

  /** The variables of an expression that is asked before the handler. */
  public Map<String, Class<?>> requestVariables() {
    return Map.of("request", requestType);
  }

  /** The variables of one that is asked once the response is complete. */
  Map<String, Class<?>> responseVariables() {
    return Map.of("request", requestType, "response", responseType);
  }
}
