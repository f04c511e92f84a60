package dev.ratelimit.internal.servlet;

/** What is known of a request's outcome beyond its status. */
final class Progress {

  private boolean failed;
  private boolean authenticated;
  private boolean reachedApplication;

  /** An exception, or a failed authentication. */
  void failed() {
    failed = true;
  }

  void authenticated() {
    authenticated = true;
  }

  void reachedApplication() {
    reachedApplication = true;
  }

  /**
   * Form login redirects either way, and an application's own AuthenticationManager may announce no
   * failures. So a POST that Security answers itself has failed, unless it announced a success.
   */
  boolean hasFailed(int status, boolean securedPost) {
    return failed || status >= 400 || (securedPost && !reachedApplication && !authenticated);
  }
}
