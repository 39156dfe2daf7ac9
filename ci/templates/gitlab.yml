# For .gitlab-ci.yml. Not run on GitLab.
# Set the variable SAMESINK_IMAGE to an image that holds samesink and what your pipeline needs.
idempotency:
  image: $SAMESINK_IMAGE
  script:
    - samesink run pipeline --out samesink-reports
      --junit samesink-reports/junit.xml --html samesink-reports/report.html
  artifacts:
    when: always
    paths: [samesink-reports/]
    reports:
      junit: samesink-reports/junit.xml
