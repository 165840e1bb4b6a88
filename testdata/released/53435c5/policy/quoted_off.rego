# METADATA
# custom:
#   id: quoted-off
package team.quoted_off

deny contains "the configuration turns this rule off"
