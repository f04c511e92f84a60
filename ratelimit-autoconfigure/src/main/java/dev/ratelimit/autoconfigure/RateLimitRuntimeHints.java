package dev.ratelimit.autoconfigure;

import dev.ratelimit.OutboundRequest;
import dev.ratelimit.OutboundResponse;
import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.rule.RuleDefinition;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** What the limiter loads or reflects on, for Spring's ahead-of-time processing. */
final class RateLimitRuntimeHints implements RuntimeHintsRegistrar {

  @Override
  @SuppressWarnings("removal") // the field category that Spring 6 has too
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    hints.resources().registerPattern("dev/ratelimit/algorithm/*.lua");
    hints.resources().registerPattern("dev/ratelimit/jdbc/*.sql");
    hints.resources().registerPattern("dev/ratelimit/internal/store/redis/*.lua");
    BindableRuntimeHintsRegistrar.forTypes(RateLimitProperties.class, RuleDefinition.class)
        .registerHints(hints);
    RedisRuntimeHints.register(hints, loader);
    for (String servletType : List.of("HttpServletRequest", "HttpServletResponse")) {
      hints
          .reflection()
          .registerTypeIfPresent(
              loader, "jakarta.servlet.http." + servletType, MemberCategory.INVOKE_PUBLIC_METHODS);
    }
    hints.proxies().registerJdkProxy(TypeReference.of("jakarta.servlet.http.HttpServletResponse"));
    hints.reflection().registerType(ForwardedHeader.class, MemberCategory.INVOKE_PUBLIC_METHODS);
    for (String view : List.of("RequestView", "ResponseView")) {
      hints
          .reflection()
          .registerType(
              TypeReference.of("dev.ratelimit.internal.reactive." + view),
              MemberCategory.INVOKE_PUBLIC_METHODS);
    }
    for (String withPrivateFields :
        List.of(
            "kafka.listener.KafkaMessageListenerContainer",
            "kafka.listener.KafkaMessageListenerContainer$ListenerConsumer",
            "web.reactive.result.method.annotation.RequestMappingHandlerAdapter",
            "web.reactive.result.method.annotation.ControllerMethodResolver",
            "security.web.server.WebFilterChainProxy",
            "security.web.server.authentication.AuthenticationWebFilter",
            "security.web.server.authentication.logout.LogoutWebFilter")) {
      hints
          .reflection()
          .registerTypeIfPresent(
              loader, "org.springframework." + withPrivateFields, MemberCategory.DECLARED_FIELDS);
    }
    for (Class<?> type : List.of(OutboundRequest.class, OutboundResponse.class)) {
      hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
    }
    Stream.of(
            ClientConfiguration.REST_CLIENT,
            ClientConfiguration.REST_TEMPLATE,
            ClientConfiguration.WEB_CLIENT,
            List.of(OpenApiConfiguration.OPERATIONS, OpenApiConfiguration.DOCUMENT))
        .flatMap(List::stream)
        .filter(customizer -> ClassUtils.isPresent(customizer, loader))
        .map(TypeReference::of)
        .forEach(
            customizer -> {
              hints.reflection().registerType(customizer, MemberCategory.INVOKE_PUBLIC_METHODS);
              hints.proxies().registerJdkProxy(customizer);
            });
    hints.proxies().registerJdkProxy(RateLimited.class);
    hints.reflection().registerType(RateLimited.class, MemberCategory.INVOKE_PUBLIC_METHODS);
  }
}
