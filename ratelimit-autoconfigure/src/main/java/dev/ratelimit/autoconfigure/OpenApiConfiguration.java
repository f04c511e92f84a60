package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.http.QuotaHeaders;
import dev.ratelimit.internal.ops.OpenApiRefusals;
import dev.ratelimit.internal.rule.LiveRules;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.method.HandlerMethod;

/** Shows the 429 of limited operations in springdoc's documents, and in each of their groups. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = OpenApiConfiguration.DOCUMENT)
final class OpenApiConfiguration {
  static final String DOCUMENT = "org.springdoc.core.customizers.GlobalOpenApiCustomizer";
  static final String OPERATIONS = "org.springdoc.core.customizers.GlobalOperationCustomizer";

  private static OpenApiRefusals refusalsIn(BeanFactory beans) {
    return new OpenApiRefusals(
        new QuotaHeaders(beans.getBean(Settings.class).properties().headers()));
  }

  @Bean
  static NamedCustomizer<?> rateLimitOpenApiPaths(BeanFactory beans) {
    return new NamedCustomizer<>(
        List.of(DOCUMENT),
        arguments ->
            refusalsIn(beans)
                .addByPath(
                    (OpenAPI) arguments[0], beans.getBean(LiveRules.class).current().rules()));
  }

  @Bean
  static NamedCustomizer<?> rateLimitOpenApiAnnotations(BeanFactory beans) {
    return new NamedCustomizer<>(
        List.of(OPERATIONS),
        arguments -> {
          var handler = (HandlerMethod) arguments[1];
          refusalsIn(beans)
              .add(
                  (Operation) arguments[0],
                  beans
                      .getBean(AnnotatedMethods.class)
                      .rulesOf(handler.getMethod(), handler.getBeanType()));
        });
  }
}
