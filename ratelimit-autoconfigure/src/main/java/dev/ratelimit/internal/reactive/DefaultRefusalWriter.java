package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveRefusalWriter;
import dev.ratelimit.Refusal;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.http.Body;
import dev.ratelimit.internal.http.OwnErrorPages;
import dev.ratelimit.internal.http.RefusalPage;
import dev.ratelimit.internal.http.Refusals;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.result.view.ViewResolver;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Gives a browser a page, the application's own if it has one, and any other client problem JSON.
 */
public final class DefaultRefusalWriter implements ReactiveRefusalWriter {
  private static final ThrottledLog log = new ThrottledLog(DefaultRefusalWriter.class);

  private final OwnErrorPages pages;
  private final LazyBean<List<ViewResolver>> views;

  public DefaultRefusalWriter(OwnErrorPages pages, ObjectProvider<ViewResolver> views) {
    this.pages = pages;
    this.views = new LazyBean<>(() -> views.orderedStream().toList());
  }

  @Override
  public Mono<Void> write(ServerWebExchange exchange, Refusal refusal) {
    ServerHttpRequest request = exchange.getRequest();
    ServerHttpResponse response = exchange.getResponse();
    HttpHeaders headers = request.getHeaders();
    if (!RefusalPage.isPreferred(headers.getFirst(HttpHeaders.ACCEPT))) {
      return RefusalResponses.write(Refusals.problem(refusal), response);
    }
    Body page =
        Objects.requireNonNullElseGet(
            pages.file(refusal),
            () ->
                RefusalPage.of(
                    refusal, headers::getFirst, request.getPath().contextPath().value()));
    if (!pages.hasTemplate(refusal)) {
      return RefusalResponses.write(page, response);
    }
    return render(exchange, refusal)
        .then(
            Mono.defer(
                () ->
                    response.isCommitted()
                        ? Mono.empty()
                        : RefusalResponses.write(page, response)));
  }

  /** Writes nothing if the template fails: a refusal must not turn into a 500. */
  private Mono<Void> render(ServerWebExchange exchange, Refusal refusal) {
    String name = RefusalPage.viewName(refusal);
    Locale locale =
        Objects.requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.getDefault());
    Map<String, Object> model = RefusalPage.model(refusal, exchange.getRequest().getPath().value());
    return Flux.defer(() -> Flux.fromIterable(views.get()))
        .concatMap(resolver -> resolver.resolveViewName(name, locale))
        .next()
        .flatMap(
            view ->
                view.render(model, MediaType.parseMediaType(RefusalPage.CONTENT_TYPE), exchange))
        // A template engine may read its file.
        .subscribeOn(Schedulers.boundedElastic())
        .doOnError(e -> log.warn("The template " + name + " failed, so a plain page is sent: " + e))
        .onErrorComplete();
  }
}
