# METADATA
# custom:
#   id: bare-off
package team.bare_off

deny contains "the configuration turns this rule off"
