package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimitException;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.http.Refusals;
import graphql.ErrorClassification;
import graphql.GraphQLError;
import graphql.GraphqlErrorBuilder;
import graphql.schema.DataFetchingEnvironment;
import java.util.List;
import java.util.Map;
import org.springframework.graphql.execution.DataFetcherExceptionResolver;
import org.springframework.graphql.execution.SubscriptionExceptionResolver;
import org.springframework.graphql.server.WebGraphQlInterceptor;
import org.springframework.graphql.server.WebGraphQlRequest;
import org.springframework.graphql.server.WebGraphQlResponse;
import reactor.core.publisher.Mono;

/**
 * Spring for GraphQL: lets a field find its request on any thread, and makes a refusal an error
 * that says so. It has no order, so the application's own resolvers are asked first.
 */
public final class GraphQlRequests
    implements WebGraphQlInterceptor, DataFetcherExceptionResolver, SubscriptionExceptionResolver {

  private enum Classification implements ErrorClassification {
    RATE_LIMITED,
    SERVICE_UNAVAILABLE
  }

  private final CallLimiter limiter;

  public GraphQlRequests(CallLimiter limiter) {
    this.limiter = limiter;
  }

  @Override
  public Mono<WebGraphQlResponse> intercept(WebGraphQlRequest query, Chain chain) {
    InboundRequest request = limiter.servletRequests().current();
    return request == null
        ? chain.next(query)
        : chain.next(query).contextWrite(context -> context.put(InboundRequest.class, request));
  }

  @Override
  public Mono<List<GraphQLError>> resolveException(
      Throwable failure, DataFetchingEnvironment field) {
    return errorsOf(failure, GraphqlErrorBuilder.newError(field));
  }

  @Override
  public Mono<List<GraphQLError>> resolveException(Throwable failure) {
    return errorsOf(failure, GraphqlErrorBuilder.newError());
  }

  private static Mono<List<GraphQLError>> errorsOf(
      Throwable failure, GraphqlErrorBuilder<?> error) {
    RateLimitException refused = Refusals.causeOf(failure);
    if (refused == null) {
      return Mono.empty();
    }
    boolean unavailable = refused.decision().storeFailed();
    long seconds = refused.refusal().retryAfterSeconds();
    error.errorType(unavailable ? Classification.SERVICE_UNAVAILABLE : Classification.RATE_LIMITED);
    error.message(
        "%s. Retry in %d s.", unavailable ? "Service unavailable" : "Too many requests", seconds);
    error.extensions(Map.of("retryAfter", seconds));
    return Mono.just(List.of(error.build()));
  }
}
